"""From a run folder to figures, a page and a workbook. It may predict, and never fits."""
