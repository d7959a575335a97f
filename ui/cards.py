"""A model's card in plain words."""

from ..plugin.common.card import Card
from ..plugin.text import tr


def plain_words(card: Card) -> str:
    lines, scores = [card.summary], card.scores
    if card.training:
        lines.append(tr("Trained on {start} to {end} of: {data}").format(**card.training))
    if "held_out" in scores:
        text = tr(
            "On {held_out} it missed by {rmse:.2f} °C (RMSE). Persistence, which needs a soil sensor, "
            "missed by {persistence_rmse:.2f}."
        )
        lines.append(text.format(**scores))
    elif "rmse" in scores:
        lines.append(tr("On its validation days it missed by (RMSE):"))
        text = tr("day {}: {:.2f} °C; persistence {:.2f}")
        lines += [text.format(i + 1, scores["rmse"][i], scores["persistence_rmse"][i]) for i in (0, 2, 4)]
    elif scores:
        period = tr("On its test period") if scores.get("period") == "test" else tr("On validation")
        text = tr("{} its RMSE was {:.2f}, {:.2f} and {:.2f} times persistence's at 1, 3 and 5 steps.")
        lines.append(text.format(period, *scores["rmse_over_persistence"][:5:2]))
    return "\n".join(lines)
