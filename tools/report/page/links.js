// What ties the calls of two lanes together: waits and messages. Both are in the order of the calls that they end in.
/* global firstWhere */
/* exported Waits, Messages */
'use strict';

/**
 * Reads a CallColumn of page_data/detail.cpp. A call that the page does not have is -1.
 * @param {Pack<Detail>} pack @param {string} name @param {Bars} calls
 * @param {Int32Array} [near] The lanes from which the column's own are counted. Without it, each is from the last.
 */
function readCalls(pack, name, calls, near) {
    const lanes = new Int32Array(pack.column(`${name}.lane`));
    const indexes = new Int32Array(pack.column(`${name}.index`));
    const last = new Int32Array(calls.starts.length);
    for (let i = 0, lane = 0; i < lanes.length; ++i) {
        lane = lanes[i] += near ? near[i] : lane;
        const onLane = last[lane] += indexes[i];
        indexes[i] = onLane < 0 ? -1 : calls.starts[lane] + onLane;
    }
    return [lanes, indexes];
}

class Waits {
    /** @param {Pack<Detail>} pack @param {Bars} calls */
    constructor(pack, calls) {
        this.pack = pack;
        this.calls = calls;
        const [lane, call] = readCalls(pack, 'waits.call', calls);
        const [partnerLane, partner] = readCalls(pack, 'waits.partner', calls, lane);
        this.call = call;
        this.partnerLane = partnerLane;
        this.partner = partner;
        const begin = this.begin = pack.column('waits.begin');
        const end = this.end = pack.column('waits.end');
        for (let i = 0; i < call.length; ++i) {
            begin[i] += calls.begin[call[i]];
            end[i] += calls.begin[partner[i] < 0 ? call[i] : partner[i]];
        }
        /** @type {DecodedOrigins | null} */
        this.decoded = null;
    }

    /**
     * The first wait of that call or of a later one.
     * @param {number} call
     */
    firstFrom(call) {
        return firstWhere(0, this.call.length, (i) => this.call[i] >= call);
    }

    /** @param {number} call @returns {number[]} */
    of(call) {
        return d3.range(this.firstFrom(call), this.firstFrom(call + 1));
    }

    /**
     * The first index and the end of the lane's waits around those times. One may begin in the polls before its call.
     * @param {number} lane @param {number} from @param {number} to
     */
    range(lane, from, to) {
        const [first, end] = [lane, lane + 1].map((each) => this.firstFrom(this.calls.starts[each]));
        return [firstWhere(first, end, (i) => this.end[i] >= from), firstWhere(first, end, (i) => this.begin[i] > to)];
    }

    decode() {
        if (this.decoded) return this.decoded;
        const {pack} = this;
        const [lane, call] = readCalls(pack, 'origins.call', this.calls, this.partnerLane);
        const [waitKind, kind, begin, end] =
            ['waits.kind', 'origins.kind', 'origins.begin', 'origins.end'].map((name) => pack.column(name));
        return this.decoded = {lane, call, waitKind, kind, begin, end};
    }

    /** @param {number} wait */
    kind(wait) {
        const kinds = ['late sender', 'late receiver', 'collective', 'one-sided', 'start or end of MPI'];
        return kinds[this.decode().waitKind[wait]];
    }

    /** @param {number} wait @returns {Origin | null} */
    origin(wait) {
        const {calls} = this;
        const decoded = this.decode();
        const kind = ['', 'computation', 'call', 'wait'][decoded.kind[wait]];
        if (!kind) return null;
        const [lane, call] = [decoded.lane[wait], decoded.call[wait]];
        let [begin, end] = call < 0 ? [0, 0] : [calls.begin[call], calls.end[call]];
        if (call >= 0 && kind === 'computation')
            [begin, end] = [call === calls.starts[lane] ? begin : calls.end[call - 1], begin];
        return {kind, lane, call, begin: begin + decoded.begin[wait], end: end + decoded.end[wait]};
    }
}

class Messages {
    /** @param {Pack<Detail>} pack @param {Bars} calls */
    constructor(pack, calls) {
        this.pack = pack;
        this.calls = calls;
        const [to, receive] = readCalls(pack, 'messages.receive', calls);
        const [from, send] = readCalls(pack, 'messages.send', calls, to);
        this.to = to;
        this.receive = receive;
        this.from = from;
        this.send = send;
        const sent = this.sent = new Float64Array(send.length);
        const received = this.received = new Float64Array(send.length);
        for (let i = 0; i < send.length; ++i) {
            sent[i] = calls.begin[send[i]];
            received[i] = calls.end[receive[i]];
        }
        /** @type {Float64Array[]} */
        this.envelopes = [];
    }

    /** @param {number} message */
    envelope(message) {
        const {pack} = this;
        if (this.envelopes.length === 0)
            this.envelopes = [pack.column('messages.comm'), pack.sums('messages.tag'), pack.column('messages.bytes')];
        const [comm, tag, bytes] = this.envelopes.map((column) => column[message]);
        return {comm: pack.json.names[comm], tag, bytes};
    }

    /**
     * Those that the call sends or receives.
     * @param {number} call
     */
    of(call) {
        const {send, receive} = this;
        const found = [];
        for (let i = 0; i < send.length; ++i) {
            if (send[i] === call || receive[i] === call) found.push(i);
        }
        return found;
    }
}
