"""What the report holds, in order. A new table or figure is one function and one line here."""

from collections.abc import Callable, Iterator

from geoml.report.canvas import ReportFigure
from geoml.report.figures import agreement, errors, front, intervals, taylor
from geoml.report.figures import analyses as analysis_figures
from geoml.report.figures import curves as curve_figures
from geoml.report.figures import data as data_figures
from geoml.report.figures import inputs as input_figures
from geoml.report.figures import optimizers as optimizer_figures
from geoml.report.figures import ranking as ranking_figures
from geoml.report.figures import shapley as shapley_figures
from geoml.report.figures import sites as site_figures
from geoml.report.report_data import ReportData
from geoml.report.table import ReportTable
from geoml.report.tables import (
    accuracy,
    analyses,
    curves,
    data,
    inputs,
    optimizers,
    ranking,
    rules,
    sites,
    specimens,
    trends,
)

Maker = Callable[[ReportData], Iterator[ReportTable] | Iterator[ReportFigure]]

ANSWER = "Answer"
SENSITIVITY = "Sensitivity"
SECTIONS: dict[str, tuple[Maker, ...]] = {
    ANSWER: (agreement.selected_model, data.validity),
    "Sites and blanks": (
        sites.updates,
        site_figures.update,
        site_figures.own_tests,
        sites.own_tests,
        sites.scatter,
        sites.input_sets,
        sites.input_set_equations,
    ),
    "Data": (
        data.notes,
        data.statistics,
        data.left_out,
        data_figures.histograms,
        data_figures.box_plots,
        data_figures.categories,
        data_figures.correlations,
        data_figures.scatter_matrix,
        specimens.rows_used,
    ),
    "Ranking": (
        ranking.leaderboard,
        ranking.weights,
        ranking_figures.score_analysis,
        ranking_figures.weights,
        ranking_figures.metric_bars,
        ranking.comparisons,
        analysis_figures.fold_scores,
        analyses.fold_scores,
        analyses.model_tests,
        ranking.candidates,
        ranking.failures,
        ranking_figures.frm_tables,
    ),
    "Accuracy": (
        accuracy.scores,
        accuracy.by_class,
        agreement.other_models,
        agreement.errors_by_class,
        agreement.residuals,
        intervals.intervals,
        intervals.coverage,
        errors.rec_curves,
        taylor.taylor_diagram,
        errors.violins,
        errors.error_histograms,
        errors.percentage_histograms,
        agreement.by_specimen,
        accuracy.diagnostics,
        specimens.worst,
        specimens.held_out,
        specimens.predictions,
    ),
    "Equations and rules": (
        curves.equations,
        front.fronts,
        curves.front,
        curves.chosen_inputs,
        curve_figures.relations,
        curve_figures.fitted_forms,
        curve_figures.robustness,
        curves.coefficients,
        curves.robustness,
        rules.tree_rules,
    ),
    SENSITIVITY: (
        input_figures.sensitivity,
        input_figures.shapley,
        shapley_figures.dependence,
        shapley_figures.waterfall,
        input_figures.responses,
        input_figures.category_responses,
        trends.check,
        inputs.sensitivity,
        inputs.shapley,
        inputs.responses,
    ),
    "Analyses": (
        analysis_figures.ablation,
        analyses.ablation,
        analysis_figures.learning_curve,
        analyses.learning_curve,
    ),
    "Optimizers": (optimizers.searches, optimizer_figures.convergence, optimizers.tests),
}
# They take long and need nothing from the other tables, so a helper makes them meanwhile.
SLOW_TABLES: tuple[Maker, ...] = (trends.check,)


def is_figure(maker: Maker) -> bool:
    return ".figures." in maker.__module__
