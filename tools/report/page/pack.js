// Reads what page_data/pack.cpp wrote: a JSON object, and columns of whole numbers that are decoded on demand.
/* global DecompressionStream */
/* exported Pack, firstWhere */
'use strict';

/** @template Members */
class Pack {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        const end = bytes.indexOf(0);
        /** @type {Members & PackMembers} */
        this.json = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
        this.bytes = bytes.subarray(end + 1);
        this.frameNames = this.sums('frames.name');
        this.frameCallers = this.sums('frames.caller');
    }

    /** @param {string} id Of its script element. @returns {Promise<Pack<any>>} */
    static async read(id) {
        const text = atob(d3.select(`#${id}`).remove().text());
        const deflated = new Uint8Array(text.length);
        for (let i = 0; i < text.length; ++i) deflated[i] = text.charCodeAt(i);
        const stream = new DecompressionStream('deflate');
        const writer = stream.writable.getWriter();
        const [bytes] =
            await Promise.all([new Response(stream.readable).arrayBuffer(), writer.write(deflated), writer.close()]);
        return new Pack(new Uint8Array(bytes));
    }

    /** @param {string} name */
    column(name) {
        const {bytes} = this;
        const [offset, count] = this.json.columns[name] || [0, 0];
        const numbers = new Float64Array(count);
        for (let i = 0, at = offset; i < count; ++i) {
            // A varint whose lowest bit is the sign. The operators on bits would cut it to 32 of them.
            let byte = bytes[at++];
            const isNegative = byte & 1;
            let size = (byte & 127) >> 1;
            for (let weight = 64; byte > 127; weight *= 128) {
                byte = bytes[at++];
                size += (byte & 127) * weight;
            }
            numbers[i] = isNegative ? -size - 1 : size;
        }
        return numbers;
    }

    /**
     * For a column of differences: the sum up to each.
     * @param {string} name
     */
    sums(name) {
        const numbers = this.column(name);
        for (let i = 1; i < numbers.length; ++i) numbers[i] += numbers[i - 1];
        return numbers;
    }

    /**
     * For a column of counts: where each group starts, and where the last one ends.
     * @param {string} name
     */
    starts(name) {
        const sums = this.sums(name);
        const starts = new Int32Array(sums.length + 1);
        starts.set(sums, 1);
        return starts;
    }

    /**
     * A call path, the innermost frame first.
     * @param {number} frame
     */
    path(frame) {
        const texts = [];
        for (; frame >= 0; frame = this.frameCallers[frame]) texts.push(this.json.names[this.frameNames[frame]]);
        return texts;
    }
}

/**
 * A binary search. It gives `end` if `holds` is never true.
 * @param {number} first @param {number} end @param {(index: number) => boolean} holds
 */
function firstWhere(first, end, holds) {
    while (first < end) {
        const middle = (first + end) >> 1;
        if (holds(middle)) {
            end = middle;
        } else {
            first = middle + 1;
        }
    }
    return first;
}
