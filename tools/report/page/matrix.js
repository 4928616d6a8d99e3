// The communication matrix: senders down, receivers across.
/* global addTooltip, bytesLabel, countLabel */
/* exported showMatrix */
'use strict';

/** @param {Overview} data */
function showMatrix(data) {
    const [side, left, top] = [360, 56, 36];
    const measures = [
        {title: 'Bytes sent', matrix: data.messages, field: 3, label: bytesLabel, counted: 'messages'},
        {title: 'Messages', matrix: data.messages, field: 2, label: countLabel, counted: 'messages'},
        {title: 'RMA bytes', matrix: data.oneSided, field: 3, label: bytesLabel, counted: 'operations'},
        {title: 'RMA operations', matrix: data.oneSided, field: 2, label: countLabel, counted: 'operations'},
    ].filter((measure) => measure.matrix.cells.length > 0);
    const choice = d3.select('#matrix-measure');
    const note = d3.select('#matrix-note');
    if (measures.length === 0) {
        d3.selectAll('#matrix-plot, #matrix-measure, #matrix-scale').remove();
        note.text('There are no point-to-point messages and no RMA operations.');
        return;
    }

    const {ranks, block} = data.messages;
    const size = Math.ceil(ranks / block);
    const scale = d3.scaleLinear([-0.5, size * block - 0.5], [0, side]);
    const ticks = scale.ticks(8).filter(Number.isInteger);
    const axes = d3.select('#matrix-axes').attr('width', left + side + 20).attr('height', top + side + 4);
    for (const axis of [d3.axisTop, d3.axisLeft]) {
        axes.append('g')
            .attr('transform', `translate(${left},${top})`)
            .call(axis(scale).tickValues(ticks).tickFormat(String));
    }
    const caption = () => axes.append('text').attr('text-anchor', 'middle');
    caption().attr('x', left + side / 2).attr('y', 11).text('To rank');
    caption().attr('transform', `translate(11,${top + side / 2}) rotate(-90)`).text('From rank');
    const canvas = d3.select('#matrix')
                       .attr('width', size)
                       .attr('height', size)
                       .style('width', `${side}px`)
                       .style('height', `${side}px`)
                       .node();
    const chosen = () => measures[choice.property('selectedIndex')];

    /** @param {number} share */
    const shade = (share) => d3.interpolateBlues(0.2 + 0.8 * share);
    d3.select('#matrix-ramp').style('background', `linear-gradient(to right, ${d3.ticks(0, 1, 10).map(shade)})`);

    function draw() {
        const {matrix: {cells}, field, label} = chosen();
        let most = 0;
        for (let i = field; i < cells.length; i += 4) most = Math.max(most, cells[i]);
        const context = canvas.getContext('2d');
        context.clearRect(0, 0, size, size);
        for (let i = 0; i < cells.length; i += 4) {
            context.fillStyle = shade(cells[i + field] / (most || 1));
            context.fillRect(cells[i + 1], cells[i], 1, 1);
        }
        d3.select('#matrix-ticks').selectAll('span').data([0, Math.round(most / 2), most]).join('span').text(label);
        note.text(`White is no traffic.${block > 1 ? ` Aggregated: a cell sums ${block} × ${block} ranks.` : ''}`);
    }

    for (const measure of measures) choice.append('option').text(measure.title);
    choice.on('change', draw);
    draw();

    /** @param {number} index */
    const name = (index) =>
        block === 1 ? `rank ${index}` : `ranks ${index * block}-${Math.min((index + 1) * block, ranks) - 1}`;
    addTooltip(canvas, (x, y) => {
        const {matrix: {cells}, counted} = chosen();
        const [to, from] = [x, y].map((pixel) => Math.floor(pixel / side * size));
        for (let i = 0; i < cells.length; i += 4) {
            if (cells[i] !== from || cells[i + 1] !== to) continue;
            return `${name(from)} to ${name(to)}\n${bytesLabel(cells[i + 3])}; ${counted}: ${countLabel(cells[i + 2])}`;
        }
        return '';
    });
}
