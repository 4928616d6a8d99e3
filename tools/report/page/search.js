// The search box, and the stepping through what a search or a finding has found.
/* global countLabel, instancesOfFinding, instancesOfSearch, records */
/* exported Search */
'use strict';

class Search {
    /** @param {Viewer} viewer @param {Finding[]} findings */
    constructor(viewer, findings) {
        this.viewer = viewer;
        this.findings = findings;
        /** @type {Instances | null} */
        this.instances = null;
        const [what, text] = [d3.select('#find-what'), d3.select('#find-text')];

        /** @param {number} direction */
        const submit = (direction) => {
            const typed = text.property('value').trim();
            const find = typed && `${what.property('value')}:${typed}`;
            if (find !== viewer.state.find) viewer.move({find, finding: 0, selected: null});
            this.step(direction);
        };
        d3.select('#find-next').on('click', () => submit(1));
        d3.select('#find-previous').on('click', () => submit(-1));
        text.node().addEventListener('keydown', (/** @type {KeyboardEvent} */ event) => {
            if (event.key === 'Enter') submit(event.shiftKey ? -1 : 1);
            if (event.key === 'Escape') d3.select('#canvas').node().focus();
        });
        text.on('focus', () => this.suggest(what.property('value')));

        viewer.listeners.push((before) => {
            const {find, finding, selected} = viewer.state;
            if (find !== before.find || finding !== before.finding) {
                const [, kind = 'function', words = ''] = /^(function|tag|communicator):(.*)$/s.exec(find) || [];
                if (words) what.property('value', kind);
                text.property('value', words);
                this.instances = words ? instancesOfSearch(viewer.run, kind, words) : this.ofFinding(finding);
            } else if (selected === before.selected) {
                return;
            }
            d3.select('#find-count').text(this.countText());
        });
    }

    /** @param {number} number From 1. */
    ofFinding(number) {
        const {run} = this.viewer;
        const finding = this.findings[number - 1];
        return finding ? instancesOfFinding(run, finding, run.detail.contextLabels[number - 1]) : null;
    }

    countText() {
        const {instances, viewer: {run, state: {find, finding, selected}}} = this;
        if (!instances) return '';
        const [position, count] = [instances.position(selected), countLabel(instances.ids.length)];
        const where = run.detail.holes.length > 0 ? ' in the page' : '';
        const text = position > 0 ? `${countLabel(position)} of ${count}${where}` : `${count} found${where}`;
        return find ? text : `Finding ${finding}: ${text}, the costliest first`;
    }

    /** @param {string} what */
    suggest(what) {
        const {labels, detail, overview} = this.viewer.run;
        const most = 500;
        const names = what === 'tag' ? detail.tagNames.map(([, name]) => name) :
            what === 'communicator'  ? records(overview.sheets, 'communicators').map(({name}) => String(name)) :
                                       Array.from(labels.names, (name) => detail.names[name]);
        d3.select('#find-names')
            .selectAll('option')
            .data([...new Set(names)].slice(0, most))
            .join('option')
            .attr('value', String);
    }

    /** @param {number} direction */
    step(direction) {
        const {viewer, instances} = this;
        const {find, selected, from, to} = viewer.state;
        const start = !find ? -direction * Infinity : selected ? selected.begin : direction > 0 ? from : to;
        const item = instances && instances.next(selected, direction, start);
        if (item) viewer.move(find ? viewer.revealed(item) : viewer.fitted(item));
    }
}
