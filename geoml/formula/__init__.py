"""Arithmetic over column names: parsed against a list of what is allowed, and never run as code."""

from geoml.formula.excel import to_excel
from geoml.formula.latex import to_latex
from geoml.formula.parser import parse
from geoml.formula.text import quote, to_text
from geoml.formula.tree import Formula, FormulaError

__all__ = ["Formula", "FormulaError", "parse", "quote", "to_excel", "to_latex", "to_text"]
