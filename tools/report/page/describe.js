// Puts an item into words, for the tooltip and the panel.
/* global BarKind, bytesLabel, countLabel */
/* exported Describer */
'use strict';

/**
 * One event of `commtrail print --json`, whichever members it has.
 * @param {Fact} fact @returns {PanelLine}
 */
function factLine({type, ...members}) {
    /** @param {string} key */
    const words = (key) => key.replace(/_/g, ' ');
    const parts = Object.entries(members).map(([key, value]) => {
        if (value === true) return words(key);
        if (key === 'text' || key === 'name') return String(value);
        if (key === 'comm') return `on ${value}`;
        if (typeof value !== 'number') return `${words(key)} ${value}`;
        if (key === 'bytes') return sizeText(value);
        if (key === 'sent' || key === 'received') return `${key} ${sizeText(value)}`;
        if (key === 'rank_in_comm')
            return Object.values(members)[0] === value ? '' : `which is ${value} in the communicator`;
        return ['to', 'from', 'root', 'target', 'peer'].includes(key) ? `${key} rank ${value}` :
                                                                        `${words(key)} ${value}`;
    });
    const name = words(String(type));
    return {name: name[0].toUpperCase() + name.slice(1), text: parts.filter(Boolean).join(', ')};
}

/** @param {number} bytes */
function sizeText(bytes) {
    return bytes < 1024 ? bytesLabel(bytes) : `${bytesLabel(bytes)} (${countLabel(bytes)} B)`;
}

class Describer {
    /** @param {Run} run */
    constructor(run) {
        this.run = run;
    }

    /** @param {Item} item */
    bars(item) {
        return item.kind === 'call' ? this.run.calls : this.run.regions;
    }

    /** @param {Item} item */
    title(item) {
        const {run} = this;
        if (item.kind === 'stretch') return 'Outside MPI';
        if (item.kind === 'message') return 'Message';
        if (item.kind === 'steal') return 'Steal';
        const label = this.bars(item).label[item.index];
        if (run.labels.kinds[label] !== BarKind.event) return run.labels.name(label);
        const {name, text} = factLine(run.calls.facts.of(item.index)[0]);
        return `${name} ${text}`;
    }

    /** @param {Item} item */
    place({lane, source}) {
        return (source === undefined ? '' : `${this.run.laneName(source)} to `) + this.run.laneName(lane);
    }

    /**
     * A few lines that need little decoding.
     * @param {Item} item
     */
    brief(item) {
        const {run} = this;
        const isBar = item.kind === 'call' || item.kind === 'region';
        const label = isBar ? this.bars(item).label[item.index] : -1;
        const waits = item.kind === 'call' ? run.waits.of(item.index) : [];
        const waited = d3.sum(waits, (/** @type {number} */ wait) => run.waits.end[wait] - run.waits.begin[wait]);
        const lines = [
            isBar && run.labels.kinds[label] !== BarKind.event ? run.labels.text(label) : this.title(item),
            `${this.place(item)}, ${run.duration(Math.abs(item.end - item.begin))}`,
        ];
        if (waited > 0)
            lines.push(`waits ${run.duration(waited)} for ${run.laneName(run.waits.partnerLane[waits[0]])}`);
        if (item.kind === 'message') lines.push(this.envelope(item.index));
        if (item.kind === 'stretch') lines.push(...this.samples(item).slice(0, 3).map(({text}) => text));
        return lines.join('\n');
    }

    /** @param {Item} item @returns {PanelLine[]} */
    details(item) {
        const {run} = this;
        const lines = [
            {name: 'Where', text: this.place(item)},
            {name: 'Start', text: `${run.seconds(item.begin).toFixed(9)} s`},
        ];
        if (item.kind === 'steal') return [...lines, ...this.steal(item)];
        const length = item.end - item.begin;
        const exact = `${run.duration(Math.abs(length))} (${run.seconds(length).toFixed(9)} s)`;
        lines.push({name: 'Duration', text: exact});
        if (item.kind === 'message') return [...lines, ...this.message(item.index)];
        if (item.kind === 'stretch') return [...lines, ...this.stretch(item), ...this.regionsAround(item)];
        return [...lines, ...this.bar(item)];
    }

    /** @param {string} name @param {Item | null} item @returns {PanelLine[]} */
    link(name, item) {
        if (!item) return [];
        const {run} = this;
        const what = item.kind === 'stretch' ? `${run.duration(item.end - item.begin)} outside MPI` :
                                               run.labels.text(this.bars(item).label[item.index]);
        return [{name, text: `${this.place(item)}: ${what}`, item}];
    }

    /** @param {number} message */
    envelope(message) {
        const {comm, tag, bytes} = this.run.messages.envelope(message);
        const named = this.run.detail.tagNames.find(([number]) => number === tag);
        return `tag ${named ? `${named[1]}(${tag})` : tag}, ${sizeText(bytes)}, on ${comm}`;
    }

    /** @param {number} message */
    message(message) {
        const {run} = this;
        return [
            {name: 'Envelope', text: this.envelope(message)},
            ...this.link('Sent by', run.item('call', run.messages.send[message])),
            ...this.link('Received by', run.item('call', run.messages.receive[message])),
        ];
    }

    /** @param {Item} item */
    steal(item) {
        const {steals} = this.run;
        return [
            {name: 'Victim', text: `rank ${steals.victim[item.index]}`},
            {name: 'Thief', text: this.run.laneName(item.lane)},
            {name: 'Jobs', text: countLabel(steals.jobs[item.index])},
            ...this.regionsAround(item),
        ];
    }

    /** @param {Item} item @returns {PanelLine[]} */
    regionsAround({kind, index, lane, begin, end}) {
        const {run} = this;
        const around = run.regions.around(lane, begin, end).filter((region) => kind !== 'region' || region < index);
        return around.slice(-8).reverse().map((region) => {
            const text = run.labels.name(run.regions.label[region]);
            return {name: 'In region', text, item: run.item('region', region)};
        });
    }

    /**
     * The most frequent first.
     * @param {Item} item
     */
    samples({lane, begin, end}) {
        const {samples} = this.run;
        const [first, last] = samples.range(lane, begin, end);
        /** @type {Map<string, {count: number, sample: number}>} */
        const found = new Map();
        for (let sample = first; sample < last; ++sample) {
            const known = found.get(samples.text(sample)) || {count: 0, sample};
            found.set(samples.text(sample), known);
            ++known.count;
        }
        return [...found].sort((a, b) => b[1].count - a[1].count).slice(0, 6).map(([text, {count, sample}]) => {
            return {name: 'Samples', text: `${countLabel(count)} of ${countLabel(last - first)} ${text}`, sample};
        });
    }

    /** @param {Item} item */
    stretch(item) {
        const {run, run: {calls, samples}} = this;
        const sampled = this.samples(item);
        const path = sampled.length > 0 ? samples.pack.path(samples.path[sampled[0].sample]) : [];
        const [before, after] = [item.begin, item.end].map((time) => {
            const call = run.item('call', calls.nearest(item.lane, time));
            return call && (time === item.begin ? call.end : call.begin) === time ? call : null;
        });
        return [
            ...sampled,
            ...this.link('After', before),
            ...this.link('Before', after),
            ...path.map((text) => ({name: 'Sampled at', text})),
        ];
    }

    /** @param {Item} item */
    waits(item) {
        const {run, run: {waits}} = this;
        return run.causes(item).flatMap(({wait, partner, origin, originKind}) => {
            const lines = [
                {name: 'Waiting', text: `${run.duration(waits.end[wait] - waits.begin[wait])}, ${waits.kind(wait)}`},
                ...partner ? this.link('Partner', partner) :
                             [{name: 'Partner', text: run.laneName(waits.partnerLane[wait])}],
            ];
            if (!origin) return [...lines, {name: 'Origin', text: 'unknown'}];
            const [link] = this.link('Origin', origin);
            const [sampled] = originKind === 'computation' ? this.samples(origin) : [];
            if (sampled) link.text += `; of the samples, ${sampled.text}`;
            if (originKind === 'wait')
                link.text = `${this.place(origin)}: an earlier wait, whose origin is not in the page`;
            return [...lines, link];
        });
    }

    /** @param {Item} item */
    bar(item) {
        const most = 200;
        const {run} = this;
        const bars = this.bars(item);
        const label = bars.label[item.index];
        /** @type {PanelLine[]} */
        const lines = [];
        if (run.labels.unfinished[label]) lines.push({name: 'Unfinished', text: 'It lasts until the recording ends.'});
        if (bars.polls[item.index]) {
            const [polls, busy] = [countLabel(bars.polls[item.index]), run.duration(bars.busy[item.index])];
            lines.push({name: 'Polls', text: `${polls} that find nothing, with ${busy} in MPI`});
        }
        const facts = bars.facts.of(item.index).map(factLine);
        const messages = (item.kind === 'call' ? run.messages.of(item.index) : []).slice(0, most).map((index) => {
            const message = /** @type {Item} */ (run.item('message', index));
            return {name: 'Message', text: this.place(message), item: message};
        });
        if (facts.length > most)
            facts.splice(
                most, Infinity, {name: 'And', text: `${countLabel(facts.length - most)} more; see commtrail print`});
        return [
            ...lines,
            ...this.waits(item),
            ...facts,
            ...messages,
            ...this.regionsAround(item),
            ...run.labels.path(label).map((text) => ({name: 'Call path', text})),
        ];
    }
}
