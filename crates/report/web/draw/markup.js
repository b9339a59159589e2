// HTML and SVG templates that escape every interpolated string.
// No module under draw/ uses the DOM, so that `isodelta plot` can run them in QuickJS.

/** Source text that is already escaped. */
export class Markup {
  /** @param {string} source */
  constructor(source) {
    this.source = source;
  }
}

/** @typedef {Markup | string | number | boolean | null | undefined | Content[]} Content */

/** @param {Content} value Booleans, null and undefined serialise to the empty string. */
function serialiseContent(value) {
  if (value instanceof Markup) return value.source;
  if (Array.isArray(value)) return value.map(serialiseContent).join("");
  if (typeof value === "number") return String(Math.round(value * 100) / 100);
  if (typeof value !== "string") return "";
  const escaped = value.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
  // XML cannot represent control characters, even as entities.
  return escaped.replace(/[\p{Cc}\ufffe\uffff]/gu, " ");
}

/**
 * The template tag.
 * @param {TemplateStringsArray} strings
 * @param {Content[]} values
 */
export function markup(strings, ...values) {
  return new Markup(strings.reduce((source, string, index) => source + serialiseContent(values[index - 1]) + string));
}
