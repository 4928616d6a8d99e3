// The report's tables, which sort by any column.
/* global cellLabel, countLabel */
/* exported records, showSheet */
'use strict';

/**
 * The rows of a sheet, as they are in `report --json`.
 * @param {Sheet[]} sheets @param {string} key @returns {Fact[]}
 */
function records(sheets, key) {
    const sheet = sheets.find((each) => each.key === key);
    if (!sheet) return [];
    return sheet.rows.map((row) => Object.fromEntries(sheet.columns.map((column, index) => [column.key, row[index]])));
}

/** @param {Sheet} sheet */
function showRecord(sheet) {
    const section = d3.select('#records').append('section').attr('id', `sheet-${sheet.key}`);
    section.append('h2').text(sheet.title);
    const table = section.append('table');
    sheet.columns.forEach((column, index) => {
        const row = table.append('tr');
        row.append('td').attr('class', 'text').text(column.title);
        row.append('td').text(cellLabel(sheet.rows[0][index], column.unit));
    });
}

/** @param {Cell} a @param {Cell} b */
function compareCells(a, b) {
    if (a === null || b === null) return Number(a !== null) - Number(b !== null);
    if (typeof a === 'number' && typeof b === 'number') return a - b;
    return collator.compare(String(a), String(b));
}
const collator = new Intl.Collator('en', {numeric: true});

/** @param {Sheet} sheet */
function showSheet(sheet) {
    if (sheet.isRecord) return showRecord(sheet);
    if (sheet.total === 0) return;
    const rows = sheet.rows.slice();
    const columns = sheet.columns.map((column, index) => ({...column, index}))
                        .filter((column) => column.title && rows.some((row) => row[column.index] !== null));
    let shown = 12;

    const section = d3.select('#sheets').append('section').attr('id', `sheet-${sheet.key}`);
    section.append('h2').text(sheet.title);
    const table = section.append('div').attr('class', 'scroll').append('table');
    const head = table.append('thead').append('tr');
    const body = table.append('tbody');
    const more = section.append('button').on('click', () => {
        shown += 200;
        fill();
    });
    if (rows.length < sheet.total) {
        section.append('p')
            .attr('class', 'note')
            .text(`The page holds the ${countLabel(rows.length)} largest of ${
                countLabel(sheet.total)} rows; --json has all.`);
    }

    function fill() {
        body.selectAll('tr').remove();
        for (const cells of rows.slice(0, shown)) {
            const row = body.append('tr');
            for (const {index, unit} of columns) {
                const text = cellLabel(cells[index], unit);
                row.append('td').attr('class', unit).classed('long', text.length > 18).text(text);
            }
        }
        more.property('hidden', shown >= rows.length).text(`Show more of ${countLabel(rows.length)}`);
    }

    for (const {index, unit, title} of columns) {
        const header = head.append('th').attr('class', unit);
        header.append('button').text(title).on('click', () => {
            const before = header.attr('aria-sort');
            const ascending = before ? before === 'descending' : unit === 'text' || unit === 'id';
            head.selectAll('th').attr('aria-sort', null);
            header.attr('aria-sort', ascending ? 'ascending' : 'descending');
            rows.sort((a, b) => (ascending ? 1 : -1) * compareCells(a[index], b[index]));
            fill();
        });
    }
    fill();
}
