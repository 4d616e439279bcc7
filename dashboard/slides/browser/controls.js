// The controls of an exported slide. They compute nothing: each selects a precomputed variant.
import { createElement } from "dom.js";

const FIXED_HINT = "Fixed in this file. The live dashboard can change it.";

const getSettings = ({ controls }) => controls.flatMap((node) => node.settings ?? []);
const isEqual = (first, second) => JSON.stringify(first) === JSON.stringify(second);
const findSetting = (variant, key) => getSettings(variant).find((setting) => setting.key === key);

/** Returns the variant that has `value` for `key`, and otherwise differs least from `current`. */
function findVariant(variants, current, key, value) {
  const countDifferences = (variant) =>
    getSettings(current).filter(
      (setting) => !isEqual(findSetting(variant, setting.key)?.value, setting.value),
    ).length;
  return variants
    .filter((variant) => isEqual(findSetting(variant, key)?.value, value))
    .sort((first, second) => countDifferences(first) - countDifferences(second))[0];
}

/** Returns the distinct settings of `key`, whose values start with a sort key. */
function listOptions(variants, key) {
  const settings = variants.flatMap((variant) => findSetting(variant, key) ?? []);
  const distinct = new Map(settings.map((setting) => [JSON.stringify(setting.value), setting]));
  return [...distinct.values()].sort((first, second) => first.value[0] - second.value[0]);
}

/** Returns the values of `variant`'s controls as one line of text. */
export function describeControls({ controls }) {
  const describeControl = ({ kind, label, settings }) => {
    if (kind === "toggle") return `${label}: ${settings[0].value ? "on" : "off"}`;
    const texts = settings.filter(({ value }) => value).map(({ text }) => text);
    return `${label}: ${texts.join(", ") || "none"}`;
  };
  return controls.filter((node) => node.settings).map(describeControl).join(" · ");
}

/**
 * Returns the element of control `node` in the variant `current`. A change calls `showVariant` with
 * the next variant and the key of the changed setting, which is also its input's name.
 */
export function createControl(node, variants, current, showVariant) {
  const [{ key, value, text }] = node.settings.length ? node.settings : [{}];
  const select = (key, value) => showVariant(findVariant(variants, current, key, value), key);
  const canToggle = ({ key, value }) => Boolean(findVariant(variants, current, key, !value));
  const label = createElement("span", {}, node.label);

  function createChoice(tag, properties, property) {
    const options = listOptions(variants, key);
    const disabled = options.length < 2;
    const input = createElement(tag, { name: key, ariaLabel: node.label, disabled, ...properties });
    if (tag === "select") input.append(...options.map((option) => new Option(option.text)));
    else Object.assign(input, { max: options.length - 1, ariaValueText: text });
    input[property] = options.findIndex((option) => isEqual(option.value, value));
    input.selectOption = (index) => select(key, options[index].value);
    input.oninput = () => input.selectOption(input[property]);
    return input;
  }
  const createPill = (setting) =>
    createElement(
      "button",
      {
        name: setting.key,
        ariaPressed: setting.value,
        disabled: !canToggle(setting),
        onclick: () => select(setting.key, !setting.value),
      },
      setting.text,
    );
  const factories = {
    select: () => [label, createChoice("select", {}, "selectedIndex")],
    slider: () => [
      label,
      createElement("output", {}, text),
      createChoice("input", { type: "range" }, "valueAsNumber"),
    ],
    toggle() {
      const input = createElement("input", { type: "checkbox", name: key, checked: value });
      Object.assign(input, { disabled: !canToggle({ key, value }), oninput: () => select(key, !value) });
      return [createElement("label", {}, input, label)];
    },
    subset() {
      const visible = node.settings.filter((setting) => setting.value || canToggle(setting));
      return [label, createElement("div", { className: "pills" }, ...visible.map(createPill))];
    },
    text: () => [label, createElement("div", { className: "text" }, text)],
  };
  const element = createElement("div", { className: "recorded-control" }, ...factories[node.kind]());
  if (!element.querySelector(":enabled:not(option)")) element.title = FIXED_HINT;
  return element;
}
