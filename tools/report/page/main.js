// Fills the page from its data, and ties the findings to the timeline.
/* global RunTimeline, showMatrix, showSheet, showTree */
'use strict';

document.addEventListener('DOMContentLoaded', () => {
    /** @type {PageData} */
    const data = JSON.parse(d3.select('#data').text());
    document.title = `${data.path} - Commtrail report`;
    d3.select('#path').text(data.path);
    d3.select('#headline').text(data.headline);
    for (const warning of data.warnings) d3.select('#warnings').append('li').text(warning);
    for (const sheet of data.sheets) {
        showSheet(sheet);
        if (sheet.key === 'communicators') showTree(sheet);
    }
    showMatrix(data);

    const timeline = new RunTimeline(data.timeline);
    d3.select('#no-findings').property('hidden', data.findings.length > 0).text(data.verdict);
    data.findings.forEach((finding, index) => {
        const address = `#finding-${index + 1}`;
        const link = d3.select('#findings').append('li').append('a').attr('href', address).text(finding.text);
        const show = () => {
            d3.selectAll('#findings a').attr('aria-current', null);
            link.attr('aria-current', 'true');
            timeline.showFinding(finding);
            d3.select('#timeline').node().scrollIntoView({block: 'nearest'});
        };
        link.on('click', show);
        if (location.hash === address) show();
    });
});
