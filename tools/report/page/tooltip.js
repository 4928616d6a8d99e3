// The text beside the pointer. Like all names from a trace, it reaches the page only as text.
/* exported addTooltip */
'use strict';

/**
 * Returns a function that renews the text, for when the picture changes under a resting pointer.
 * @param {HTMLElement} element @param {(x: number, y: number, target: any) => string} describe
 */
function addTooltip(element, describe) {
    const tooltip = d3.select('#tooltip');
    /** @type {MouseEvent | null} */
    let pointer = null;

    function renew() {
        if (!pointer) return;
        const {clientX, clientY, target, buttons} = pointer;
        const box = element.getBoundingClientRect();
        const text = buttons ? '' : describe(clientX - box.left, clientY - box.top, target);
        tooltip.property('hidden', !text).text(text).style('left', '0px');
        const {offsetWidth, offsetHeight} = tooltip.node();
        const {clientWidth, clientHeight} = document.documentElement;
        const top = clientY + 16 + offsetHeight <= clientHeight ? clientY + 16 : clientY - 12 - offsetHeight;
        tooltip.style('left', `${Math.max(0, Math.min(clientX + 12, clientWidth - offsetWidth - 4))}px`)
            .style('top', `${Math.max(0, top)}px`);
    }
    function hide() {
        if (pointer) tooltip.property('hidden', true);
        pointer = null;
    }

    element.addEventListener('mouseleave', hide);
    window.addEventListener('scroll', hide);
    element.addEventListener('mousemove', (event) => {
        pointer = event;
        renew();
    });
    return renew;
}
