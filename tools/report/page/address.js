// The state of the viewer as the part of the address after `#`. What equals the opening state is left out.
/* exported addressOf, stateFrom */
'use strict';

/** @param {Run} run @param {State} state @param {State} opening */
function addressOf(run, state, opening) {
    const {from, to, top, bottom, selected, find, finding, section} = state;
    const parts = [];
    if (from !== opening.from || to !== opening.to)
        parts.push(`time=${[from, to].map((time) => run.seconds(time).toFixed(10))}`);
    if (top !== opening.top || bottom !== opening.bottom)
        parts.push(`rows=${[top, bottom].map((row) => Number(row.toFixed(2)))}`);
    if (selected) {
        const {kind, index, begin, end} = selected;
        parts.push(`select=${kind === 'stretch' ? [kind, index, begin, end] : [kind, index]}`);
    }
    if (find) parts.push(`find=${encodeURIComponent(find)}`);
    if (finding > 0) parts.push(`finding=${finding}`);
    if (section) parts.push(`section=${encodeURIComponent(section)}`);
    return `#${parts.join('&')}`;
}

/**
 * What makes no sense, as in an address that was cut short, is ignored.
 * @param {Run} run @param {string} address @param {State} opening @returns {State}
 */
function stateFrom(run, address, opening) {
    // Version 0.2.0 wrote `#finding-2`.
    const parts = new URLSearchParams(address.slice(1).replace(/^finding-/, 'finding='));
    /** @param {string} name */
    const words = (name) => (parts.get(name) || '').split(',');
    /** @param {string[]} texts */
    const span = (texts) => {
        const [low, high] = texts.map(Number);
        return low <= high && Number.isFinite(high - low) ? [low, high] : null;
    };
    const times = span(words('time'));
    const [from, to] = times ? times.map((time) => time * run.overview.ticksPerSecond) : [opening.from, opening.to];
    const [top, bottom] = span(words('rows')) || [opening.top, opening.bottom];
    const [kind, index, ...rest] = words('select');
    const stretch = kind === 'stretch' && Number(index) in run.ranks && span(rest);
    return {
        from,
        to,
        top,
        bottom,
        selected: stretch ? run.stretch(Number(index), stretch[0], stretch[1]) : run.item(kind, Number(index)),
        find: parts.get('find') || '',
        finding: Number(parts.get('finding')) || 0,
        section: parts.get('section') || '',
    };
}
