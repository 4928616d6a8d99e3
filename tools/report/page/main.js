// Fills the page from its data, and ties its parts together.
/* global Pack, Run, Search, Timeline, Viewer, addKeyboard, addPanel, addPointer, addSectionLinks, linkSummary */
/* global showCommunicators, showFlameGraph, showMatrix, showSheet, showSteps, showSummary */
'use strict';

async function openPage() {
    /** @type {Summary} */
    const summary = JSON.parse(d3.select('#summary-data').text());
    showSummary(summary);
    /** @type {[Pack<Overview>, Pack<Detail>]} */
    const [overview, detail] = await Promise.all([Pack.read('overview-data'), Pack.read('detail-data')]);
    const run = new Run(overview, detail);
    const viewer = new Viewer(run);
    const suspect = summary.findings.flatMap(({culprit, lane}) => [culprit, lane]).find((lane) => lane >= 0);
    showSteps(overview, viewer);
    showFlameGraph(overview, run, run.ranks[suspect || 0]);
    showMatrix(overview.json);
    showCommunicators(overview.json);
    for (const sheet of overview.json.sheets) showSheet(sheet);

    const timeline = new Timeline(viewer);
    const search = new Search(viewer, summary.findings);
    addPanel(viewer);
    addPointer(viewer, timeline);
    addKeyboard(viewer, timeline, search);
    addSectionLinks(viewer);
    const followFinding = linkSummary(summary, viewer);
    d3.select('#loading').remove();
    timeline.draw();
    if (location.hash) viewer.followAddress();
    followFinding();
    // For tests, and for users of the browser's console.
    Object.assign(window, {commtrail: {viewer, timeline, search, openedMs: performance.now()}});
}

document.addEventListener('DOMContentLoaded', () => openPage().catch((error) => {
    const cause = 'DecompressionStream' in window ? 'The file may be cut short' : 'The browser is too old';
    d3.select('#loading').attr('role', 'alert').text(`The page cannot be shown. ${cause}. (${error})`);
    throw error;
}));
