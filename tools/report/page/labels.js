// Numbers as the text report spells them, and the style sheet's colours.
/* exported secondsLabel, bytesLabel, countLabel, cellLabel, colour */
'use strict';

/** @param {number} seconds */
function secondsLabel(seconds) {
    if (seconds >= 0.1 || seconds === 0) return `${seconds.toFixed(2)} s`;
    if (seconds >= 1e-3) return `${(seconds * 1e3).toFixed(1)} ms`;
    if (seconds >= 1e-6) return `${(seconds * 1e6).toFixed(1)} µs`;
    return `${(seconds * 1e9).toFixed(0)} ns`;
}

/** @param {number} bytes */
function bytesLabel(bytes) {
    const power = Math.max(0, Math.floor(Math.log2(bytes) / 10));
    const amount = bytes / 1024 ** power;
    return `${Number.isInteger(amount) ? amount : amount.toFixed(1)} ${
            ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'][power]}`;
}

/** @param {number} count */
function countLabel(count) {
    return count.toLocaleString('en-US');
}

/** @param {Cell} cell @param {string} unit */
function cellLabel(cell, unit) {
    if (typeof cell !== 'number') return cell === null ? '' : String(cell);
    if (unit === 'seconds') return secondsLabel(cell);
    if (unit === 'bytes') return bytesLabel(cell);
    if (unit === 'share') return `${(cell * 100).toFixed(cell > 0 && cell < 0.0995 ? 1 : 0)}%`;
    return unit === 'count' ? countLabel(cell) : String(cell);
}

/**
 * One of the style sheet's colours.
 * @param {string} name
 */
function colour(name) {
    const known = colours.get(name) || getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    colours.set(name, known);
    return known;
}
/** @type {Map<string, string>} */
const colours = new Map();
