"""What `analyses` found, for the terminal."""

from geoml.cli.terminal import console, new_table, show_titled
from geoml.runs.folder import Run
from geoml.wording import rounded

_MOST_TRIALS = 12


def show_analyses(run: Run) -> None:
    ablation = run.table("ablation")
    if not ablation.empty:
        table = new_table()
        table.show_header = False
        trials = ablation.iloc[1:].sort_values("rmse", ascending=False, kind="stable")
        for row in trials.head(_MOST_TRIALS).to_dict("records"):
            remark = row["verdict"] if row["status"] == "ok" else row["status"]
            table.add_row(f"  {row['left_out']}", rounded(row["rmse"]), remark)
        show_titled(
            f"Ablation: cv RMSE without some inputs, and {rounded(ablation['rmse'][0])} with all", table
        )
        if len(trials) > _MOST_TRIALS:
            console.print(f"  {len(trials) - _MOST_TRIALS} more in tables/ablation.csv", style="dim")
    curve = run.table("learning_curve")
    if not curve.empty:
        table = new_table()
        table.show_header = False
        for row in curve.to_dict("records"):
            remark = "extrapolated" if row["extrapolated"] else row["status"].removeprefix("ok")
            table.add_row(f"  {row['rows']:,.0f}", rounded(row["rmse"]), remark)
        show_titled("Learning curve: cv RMSE by the rows fitted", table)
