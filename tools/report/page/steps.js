// The chart of the time that each iteration of the main loop takes.
/* global addTooltip, countLabel, secondsLabel */
/* exported showSteps */
'use strict';

/** @param {Pack<Overview>} pack @param {Viewer} viewer */
function showSteps(pack, viewer) {
    const [width, height, left, bottom] = [1200, 150, 64, 22];
    const {run} = viewer;
    const ends = pack.sums('steps.end');
    if (!pack.json.steps || ends.length < 2) return d3.select('#steps').property('hidden', true);
    const {marker, lane, calls, stride} = pack.json.steps;
    // They are numbered as in the findings.
    const steps = Array.from(ends.subarray(1), (end, i) => {
        return {first: (i + 1) * stride + 1, begin: ends[i], end, each: run.seconds(end - ends[i]) / stride};
    });
    const x = d3.scaleLinear([steps[0].first - 0.5, ends.length * stride + 0.5], [left, width - 20]);
    const y = d3.scaleLinear([0, Math.max(1e-9, ...steps.map(({each}) => each))], [height - bottom, 6]);
    const chart = d3.select('#steps-chart').attr('viewBox', `0 0 ${width} ${height}`);
    chart.append('g')
        .attr('transform', `translate(0,${height - bottom})`)
        .call(d3.axisBottom(x).tickValues(x.ticks().filter(Number.isInteger)).tickFormat(countLabel));
    chart.append('g').attr('transform', `translate(${left},0)`).call(d3.axisLeft(y).ticks(4).tickFormat(secondsLabel));
    const barWidth = x(stride) - x(0);
    for (const {first, each} of steps) {
        chart.append('rect')
            .attr('x', x(first - 0.5))
            .attr('width', barWidth > 4 ? barWidth - 1 : barWidth)
            .attr('y', y(each))
            .attr('height', y(0) - y(each));
    }
    const ending = `${calls > 1 ? `the last of ${calls} calls of ` : ''}${pack.json.names[marker]}`;
    const means = stride > 1 ? `Each bar is the mean of ${countLabel(stride)}. ` : '';
    d3.select('#steps-note')
        .text(
            `An iteration ends when ${run.laneName(lane)} returns from ${ending}. ` +
            `${means}Click on one to see it in the timeline.`);

    /** @param {number} pixel */
    const stepAt = (pixel) => {
        const number = x.invert(pixel * width / chart.node().getBoundingClientRect().width);
        return steps[Math.floor((number - 0.5) / stride) - 1];
    };
    addTooltip(chart.node(), (pixel) => {
        const step = stepAt(pixel);
        if (!step) return '';
        if (stride === 1) return `Iteration ${countLabel(step.first)}: ${secondsLabel(step.each)}`;
        return `Iterations ${countLabel(step.first)} to ${countLabel(step.first + stride - 1)}: ${
            secondsLabel(step.each)} each`;
    });
    chart.node().addEventListener('click', (/** @type {MouseEvent} */ event) => {
        const step = stepAt(event.clientX - chart.node().getBoundingClientRect().left);
        if (step) viewer.go({from: step.begin, to: step.end, section: 'timeline'});
    });
}
