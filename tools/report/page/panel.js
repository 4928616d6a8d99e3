// The panel beside the timeline, with all that is known of the selected item.
/* global Describer, addressOf */
/* exported addPanel, linkTo */
'use strict';

/**
 * Makes `link` a real one, which can be copied or opened in a new tab.
 * @param {any} link @param {Viewer} viewer @param {() => Partial<State>} changes
 */
function linkTo(link, viewer, changes) {
    const renew = () => {
        const state = viewer.bounded({...viewer.state, section: '', ...changes()});
        link.attr('href', addressOf(viewer.run, state, viewer.opening));
    };
    link.node().addEventListener('click', (/** @type {MouseEvent} */ event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        viewer.go(changes());
    });
    return link.attr('href', '#').on('mouseenter focus', renew);
}

/** @param {Viewer} viewer */
function addPanel(viewer) {
    const describer = new Describer(viewer.run);
    const list = d3.select('#details');
    let plainText = '';
    d3.select('#copy').on('click', () => navigator.clipboard.writeText(plainText));
    d3.select('#fit').on('click', () => viewer.state.selected && viewer.go(viewer.fitted(viewer.state.selected)));
    d3.select('#deselect').on('click', () => viewer.go({selected: null}));

    viewer.listeners.push((before) => {
        const {selected} = viewer.state;
        if (selected === before.selected) return;
        const hadFocus = d3.select('#selection').node().contains(document.activeElement);
        d3.select('#help').property('hidden', selected !== null);
        d3.select('#selection').property('hidden', selected === null);
        list.selectAll('*').remove();
        if (hadFocus) d3.select('#canvas').node().focus({preventScroll: true});
        if (!selected) return;

        const [title, lines] = [describer.title(selected), describer.details(selected)];
        d3.select('#selected').text(title);
        plainText = [title, ...lines.map(({name, text}) => `${name}: ${text}`)].join('\n');
        lines.forEach(({name, text, item}, i) => {
            if (i === 0 || name !== lines[i - 1].name) list.append('dt').text(name);
            const cell = list.append('dd').attr('data-name', name);
            (item ? linkTo(cell.append('a'), viewer, () => viewer.revealed(item)) : cell).text(text);
        });
    });
}
