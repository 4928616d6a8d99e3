// The call tree as two flame graphs on one scale: that of one rank, and the mean of all ranks.
/* global addTooltip */
/* exported showFlameGraph */
'use strict';

/** @param {Pack<Overview>} pack @param {number} rankCount @returns {FlameNode} */
function readCallTree(pack, rankCount) {
    const [names, depths] = [pack.column('flame.name'), pack.column('flame.depth')];
    const times = pack.sums('flame.time').map((time) => time * pack.json.flameUnit);
    /** @type {FlameNode} */
    const root = {name: 'all', times: new Float64Array(rankCount), mean: 0, parent: null, children: []};
    const open = [root];
    names.forEach((name, i) => {
        const parent = open[depths[i]];
        const own = times.subarray(i * rankCount, (i + 1) * rankCount);
        open[depths[i] + 1] = {name: pack.json.names[name], times: own, mean: d3.mean(own), parent, children: []};
        parent.children.push(open[depths[i] + 1]);
        if (parent === root) own.forEach((time, rank) => root.times[rank] += time);
    });
    root.mean = d3.mean(root.times);
    return root;
}

/** @param {Pack<Overview>} pack @param {Run} run @param {number} suspect The rank to show first. */
function showFlameGraph(pack, run, suspect) {
    const [rowHeight, deepest] = [18, 40];
    const ranks = pack.sums('flame.rank');
    const root = readCallTree(pack, ranks.length);
    if (root.children.length === 0) return d3.select('#flame').property('hidden', true);
    const choice = d3.select('#flame-rank');
    for (const rank of ranks) choice.append('option').text(`rank ${rank}`);
    choice.property('selectedIndex', Math.max(0, ranks.indexOf(suspect)));
    /** @param {FlameNode} node */
    const own = (node) => node.times[choice.property('selectedIndex')];
    /** @param {FlameNode} node */
    const mean = (node) => node.mean;
    let top = root;

    /** @param {string} id @param {(node: FlameNode) => number} timeOf */
    function draw(id, timeOf) {
        const whole = Math.max(own(top), mean(top));
        const placed = [{node: top, left: 0, depth: 0}];
        for (const {node, left, depth} of placed) {
            let next = left;
            for (const child of depth < deepest ? node.children : []) {
                if (timeOf(child) > whole / 400) placed.push({node: child, left: next, depth: depth + 1});
                next += timeOf(child);
            }
        }
        const graph = d3.select(id).style('height', `${rowHeight * (placed[placed.length - 1].depth + 1)}px`);
        graph.selectAll('*').remove();
        for (const {node, left, depth} of placed) {
            const excess = (own(node) - node.mean) / (Math.max(own(node), node.mean) || 1);
            graph.append('button')
                .datum(node)
                .attr('tabindex', depth <= 1 ? 0 : -1)
                .attr('aria-label', node.name)
                .text(timeOf(node) > whole / 20 ? node.name : '')
                .style('left', `${100 * left / whole}%`)
                .style('width', `${100 * timeOf(node) / whole}%`)
                .style('top', `${rowHeight * depth}px`)
                .style(
                    'background',
                    d3.interpolateRgb('#e9edf1', excess > 0 ? '#f0705a' : '#5aa0e6')(Math.min(1, 2 * Math.abs(excess))))
                .on('click', () => {
                    top = node === top ? node.parent || root : node;
                    drawBoth();
                    graph.select('button').node().focus();
                });
        }
    }
    function drawBoth() {
        draw('#flame-own', own);
        draw('#flame-mean', mean);
    }

    choice.on('change', drawBoth);
    drawBoth();
    addTooltip(d3.select('#flame-graphs').node(), (x, y, target) => {
        /** @type {FlameNode | undefined} */
        const node = target.tagName === 'BUTTON' ? d3.select(target).datum() : undefined;
        if (!node) return '';
        const excess = own(node) - node.mean;
        return `${node.name}\n${choice.property('value')}: ${run.duration(own(node))}\nmean: ${
                   run.duration(node.mean)}\n` +
            `${run.duration(Math.abs(excess))} ${excess < 0 ? 'less' : 'more'} than the mean`;
    });
}
