// Form controls. main.js copies their `data-parameter` or `data-parameters` to the URL fragment.

import { markup } from "#draw/markup.js";

/** @import { Content, Markup } from "#draw/markup.js" */
/** @import { Key, UrlParameters } from "#page/state.js" */

/** @type {(key: Key, label: string, options: {value: string, name: string}[], selectedValue: string) => Markup} */
export function renderSelect(key, label, options, selectedValue) {
  const renderOption = ({ value, name }) =>
    markup`<option value="${value}" ${value === selectedValue && markup`selected`}>${name}</option>`;
  return markup`<label class="select-control">${label}
    <select id="${key}" data-parameter="${key}">${options.map(renderOption)}</select></label>`;
}

/** @type {(id: string, label: Content, parameters: UrlParameters, className?: string) => Markup} */
export function renderButton(id, label, parameters, className = "button") {
  return markup`<button id="${id}" class="${className}" data-parameters="${JSON.stringify(parameters)}">${label}</button>`;
}
