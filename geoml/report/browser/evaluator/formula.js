// The formula language. Python parses and differentiates, so a formula arrives as a tree: a number,
// {name}, {text}, or a list of an operator and its operands.

// True is 1, and any number but 0 is true.
const OPERATORS = {
  "+": (u, v) => u + v,
  "-": (u, v) => u - v,
  "*": (u, v) => u * v,
  "/": (u, v) => u / v,
  "^": (u, v) => (u === 1 ? 1 : u ** v),
  "==": (u, v) => Number(u === v),
  "!=": (u, v) => Number(u !== v),
  "<": (u, v) => Number(u < v),
  "<=": (u, v) => Number(u <= v),
  ">": (u, v) => Number(u > v),
  ">=": (u, v) => Number(u >= v),
  and: (u, v) => Number(u !== 0 && v !== 0),
  or: (u, v) => Number(u !== 0 || v !== 0),
  not: (u) => Number(u === 0),
  neg: (u) => -u,
  pi: () => Math.PI,
  exp: Math.exp,
  ln: Math.log,
  log10: Math.log10,
  sqrt: Math.sqrt,
  abs: Math.abs,
  floor: Math.floor,
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  atan: Math.atan,
  tanh: Math.tanh,
  min: Math.min,
  max: Math.max,
};

export function evaluate(node, valueNamed) {
  if (typeof node === "number") return node;
  if (!Array.isArray(node)) return node.text ?? valueNamed(node.name);
  const [operator, ...operands] = node;
  return OPERATORS[operator](...operands.map((operand) => evaluate(operand, valueNamed)));
}
