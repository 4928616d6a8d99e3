// The links to the sections of the page.
/* global linkTo */
/* exported addSectionLinks */
'use strict';

/** @param {Viewer} viewer */
function addSectionLinks(viewer) {
    for (const heading of document.querySelectorAll('section[id]:not([hidden]) h2')) {
        const {id} = /** @type {HTMLElement} */ (heading.closest('section'));
        const link = d3.select(id.startsWith('sheet-') ? '#table-links' : '#section-links').append('a');
        linkTo(link.text(heading.textContent), viewer, () => ({section: id})).attr('href', `#section=${id}`);
    }
    viewer.listeners.push(() => {
        const {section, selected} = viewer.state;
        const target = document.getElementById(section);
        const isTimeline = section === 'timeline';
        if (target) target.scrollIntoView({block: isTimeline && selected ? 'nearest' : 'start'});
        if (isTimeline) d3.select('#canvas').node().focus({preventScroll: true});
    });
}
