// What happened in each call or region: the same events as in `commtrail print --json`. They are decoded at first use.
/* exported Facts */
'use strict';

class Facts {
    /** @param {Pack<Detail>} pack @param {'calls' | 'regions'} table */
    constructor(pack, table) {
        this.pack = pack;
        this.table = table;
        /** @type {DecodedFacts | null} */
        this.decoded = null;
    }

    decode() {
        if (this.decoded) return this.decoded;
        const {pack, table} = this;
        const shapes = pack.json[`${table}Shapes`].map((text) => {
            /** @type {Fact} */
            const fact = JSON.parse(text)[0];
            return {fact, keys: Object.keys(fact).filter((key) => typeof fact[key] === 'number')};
        });
        const shapeOf = new Int32Array(pack.column(`${table}.shape`));
        const numbers = pack.column(`${table}.numbers`);
        const offsets = new Int32Array(shapeOf.length);
        const lastOffsets = new Int32Array(shapes.length).fill(-1);
        for (let i = 0, at = 0; i < shapeOf.length; ++i) {
            const count = shapes[shapeOf[i]].keys.length;
            const last = lastOffsets[shapeOf[i]];
            for (let n = 0; last >= 0 && n < count; ++n) numbers[at + n] += numbers[last + n];
            offsets[i] = lastOffsets[shapeOf[i]] = at;
            at += count;
        }
        return this.decoded = {shapes, shapeOf, numbers, offsets, starts: pack.starts(`${table}.facts`)};
    }

    /** @param {number} bar */
    of(bar) {
        const {shapes, shapeOf, numbers, offsets, starts} = this.decode();
        const found = [];
        for (let i = starts[bar]; i < starts[bar + 1]; ++i) {
            const fact = {...shapes[shapeOf[i]].fact};
            shapes[shapeOf[i]].keys.forEach((key, n) => fact[key] = numbers[offsets[i] + n]);
            found.push(fact);
        }
        return found;
    }

    /**
     * The bars with a fact whose member `key` is one of `values`.
     * @param {string} key @param {Set<Cell>} values
     */
    barsWith(key, values) {
        const {shapes, shapeOf, numbers, offsets, starts} = this.decode();
        const places = shapes.map(({keys}) => keys.indexOf(key));
        const textFits = shapes.map(({fact}) => values.has(fact[key]));
        const found = [];
        for (let bar = 0; bar + 1 < starts.length; ++bar) {
            let fits = false;
            for (let i = starts[bar]; i < starts[bar + 1] && !fits; ++i) {
                const place = places[shapeOf[i]];
                fits = place < 0 ? textFits[shapeOf[i]] : values.has(numbers[offsets[i] + place]);
            }
            if (fits) found.push(bar);
        }
        return found;
    }
}
