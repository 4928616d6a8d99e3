// The samples of each lane. A sample is an instant, and stands for the time up to halfway to its neighbours.
/* global firstWhere */
/* exported Activity, Samples */
'use strict';

const Activity = Object.freeze({computation: 0, descheduled: 1, sleep: 2, io: 3});

class Samples {
    /** @param {Pack<Overview>} pack @param {Bars} calls */
    constructor(pack, calls) {
        this.pack = pack;
        const starts = this.starts = pack.starts('samples.count');
        const time = this.time = pack.sums('samples.time');
        const length = this.length = pack.column('samples.length');
        this.activity = pack.column('samples.activity');
        this.function = pack.column('samples.function');
        this.path = pack.column('samples.path');
        this.begin = time.map((at, i) => at - length[i]);
        this.end = time.map((at, i) => at + length[i]);
        /** The next call on the lane. */
        this.next = new Int32Array(time.length);
        this.isInCall = new Uint8Array(time.length);
        for (let lane = 0; lane + 1 < starts.length; ++lane) {
            for (let i = starts[lane], next = calls.starts[lane]; i < starts[lane + 1]; ++i) {
                while (next < calls.starts[lane + 1] && calls.begin[next] <= time[i]) ++next;
                this.next[i] = next;
                const isCovered = next > calls.starts[lane] && calls.reach[next - 1] > time[i];
                this.isInCall[i] = Number(isCovered && !calls.polls[next - 1]);
                if (i === starts[lane]) continue;
                const border = time[i - 1] + (time[i] - time[i - 1]) * length[i - 1] / (length[i - 1] + length[i] || 1);
                this.end[i - 1] = Math.min(this.end[i - 1], border);
                this.begin[i] = Math.max(this.begin[i], border);
            }
        }
    }

    /**
     * The first index and the end of the lane's samples that were taken between those times.
     * @param {number} lane @param {number} from @param {number} to
     */
    range(lane, from, to) {
        const first = firstWhere(this.starts[lane], this.starts[lane + 1], (i) => this.time[i] >= from);
        return [first, firstWhere(first, this.starts[lane + 1], (i) => this.time[i] > to)];
    }

    /**
     * `computing in relax`, `asleep in nanosleep`.
     * @param {number} sample
     */
    text(sample) {
        const doing = ['computing', 'waiting for a CPU', 'asleep', 'in I/O'][this.activity[sample]];
        const name = this.pack.json.names[this.function [sample]];
        return name ? `${doing} in ${name}` : doing;
    }
}
