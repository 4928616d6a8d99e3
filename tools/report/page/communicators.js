// The tree of communicators, each below the one that it was made from.
/* global countLabel, records */
/* exported showCommunicators */
'use strict';

/** @param {Overview} overview */
function showCommunicators({sheets, intercomms}) {
    const deepestIndent = 12;
    const comms = records(sheets, 'communicators').sort((a, b) => Number(b.id) - Number(a.id));
    const groups = new Map(intercomms.map(({id, group, other}) => [id, `intercommunicator of ${group} with ${other}`]));
    /** @type {Map<Cell, Fact[]>} */
    const children = new Map(comms.map((comm) => [comm.id, []]));
    /** @type {Fact[]} */
    const roots = [];
    for (const comm of comms) (children.get(comm.parent) || roots).push(comm);

    const stack = roots.map((comm) => ({comm, depth: 0}));
    const tree = d3.select('#tree');
    for (let top = stack.pop(); top; top = stack.pop()) {
        const {comm, depth} = top;
        const entry = tree.append('div').style('margin-left', `${18 * Math.min(depth, deepestIndent)}px`);
        const line = entry.append('p');
        const made = [comm.creator, comm.site].filter(Boolean).join(' at ');
        line.append('b').text(`${depth > 0 ? '└ ' : ''}${comm.name}`);
        line.append('span').text(` ${[groups.get(Number(comm.id)) || comm.members, made].filter(Boolean).join(', ')}`);
        entry.append('code').text(comm.uuid);
        for (const child of children.get(comm.id) || []) stack.push({comm: child, depth: depth + 1});
    }
    const sheet = sheets.find(({key}) => key === 'communicators');
    if (sheet && comms.length < sheet.total) {
        d3.select('#tree-note')
            .text(`These are the ${countLabel(comms.length)} busiest of ${countLabel(sheet.total)}; --json has all.`);
    }
}
