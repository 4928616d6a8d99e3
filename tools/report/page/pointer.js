// The mouse and touch on the timeline. A plain turn of the wheel is left to scroll the page.
/* exported addPointer */
'use strict';

/** @param {Viewer} viewer @param {Timeline} timeline */
function addPointer(viewer, timeline) {
    const {canvas} = timeline;
    /** @param {MouseEvent} event */
    const place = (event) => {
        const box = canvas.getBoundingClientRect();
        return [event.clientX - box.left - timeline.layout.left, event.clientY - box.top];
    };
    /** @param {State} state @param {number} right @param {number} down In pixels. */
    const shifted = ({from, to, top, bottom}, right, down) => {
        const [ticks, rows] =
            [right / timeline.layout.width * (to - from), down / timeline.layout.height * (bottom - top)];
        return {from: from + ticks, to: to + ticks, top: top + rows, bottom: bottom + rows};
    };

    /** @type {{x: number, y: number, state: State, hasMoved: boolean} | null} */
    let drag = null;
    canvas.addEventListener('pointerdown', (event) => {
        if (event.button !== 0) return;
        drag = {x: event.clientX, y: event.clientY, state: viewer.state, hasMoved: false};
        canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', (event) => {
        if (!drag) return;
        const [right, down] = [drag.x - event.clientX, drag.y - event.clientY];
        drag.hasMoved = drag.hasMoved || Math.hypot(right, down) > 3;
        if (drag.hasMoved) viewer.move(shifted(drag.state, right, down));
    });
    canvas.addEventListener('pointercancel', () => drag = null);
    canvas.addEventListener('pointerup', (event) => {
        const [x, y] = place(event);
        if (drag && !drag.hasMoved) viewer.go({selected: timeline.itemAt(x, y)});
        drag = null;
    });
    canvas.addEventListener('dblclick', (event) => {
        const [x, y] = place(event);
        const {width, height, hasBars} = timeline.layout;
        const {selected} = viewer.state;
        if (x < 0 || !hasBars) return viewer.go(viewer.zoomedRows(1 / 8, y / height));
        viewer.go(selected ? viewer.fitted(selected) : viewer.zoomed(1 / 4, x / width));
    });

    canvas.addEventListener('wheel', (event) => {
        const [x, y] = place(event);
        const {width, height} = timeline.layout;
        const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
        // A pinch on a touchpad comes as a wheel with Ctrl.
        if (event.ctrlKey || event.metaKey) {
            const factor = 2 ** Math.max(-1, Math.min(1, event.deltaY * pixels / 100));
            viewer.move(x < 0 ? viewer.zoomedRows(factor, y / height) : viewer.zoomed(factor, x / width));
        } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
            viewer.move(shifted(viewer.state, (event.deltaX || event.deltaY) * pixels, 0));
        } else {
            return;
        }
        event.preventDefault();
    }, {passive: false});
}
