"""What the refiners are trained to lower."""

import torch
from torch import Tensor

import refiner
from refiner import SITE_LUMA, SITE_VALUES, Refiner

# Errors are counted in apparent levels, so that dim video counts like any other. Below this mean square they are under
# the rounding of 8-bit video, and are not worth chasing.
NEGLIGIBLE_ERROR = 0.08
# Nor are those below these shares of the noise's variance. Flat scenes would otherwise outweigh detailed ones.
NEGLIGIBLE_LUMA_SHARE, NEGLIGIBLE_CHROMA_SHARE = 0.03, 0.007
CHROMA_SHARE = 0.85
# A lost star, or a ghost from another frame, is seen far more than its squared error says.
CONSPICUOUS_WEIGHT = 4.5
# A stuck pixel's trail keeps its place on the screen, where the eye adds it up. This weighs errors on the bright side.
TRAIL_WEIGHT = 20
# A speck on calm ground would be read as a finding. There, what a pixel loses beyond so many units has this weight.
SPECK_UNITS, SPECK_WEIGHT = 0.3, 3000
# What a frame loses against its own input counts this many times more.
HARM_WEIGHT = 3
DECIBELS = -4.343  # For a change of 1 in the log of the squared error.


def loss_of(network: Refiner, taught_share: Tensor, features: Tensor, errors: Tensor) -> tuple[Tensor, Tensor]:
    """The log of each frame's squared error, so that every dB counts alike, and the dB that it and its teacher gain.

    Most of the error is beyond any network, and only adds noise to the gradient. So `taught_share` of it is measured
    by way of the teacher's result instead, in the frames that the teacher does not harm.
    """
    variances = refiner.apparent_variances(features)
    # A sigma that is given too high must not make more of the error negligible.
    overstatements = features[:, 0, 0, refiner.GIVEN_SIGMA :].clamp(0) / refiner.ACTIVATION_STEPS
    luma, chroma = (variances.mean((1, 2)) * torch.exp(-2 * overstatements)).unbind(1)
    negligible = NEGLIGIBLE_ERROR + torch.stack([luma * NEGLIGIBLE_LUMA_SHARE, chroma * NEGLIGIBLE_CHROMA_SHARE], 1)
    squared_units = variances + 1
    errors, is_conspicuous, is_trail, taught = errors.float().split([SITE_VALUES, 1, SITE_LUMA, SITE_VALUES], -1)

    def mean_squares(left: Tensor, trail_weight: float = TRAIL_WEIGHT) -> Tensor:
        luma, chroma = left[..., :SITE_LUMA], left[..., SITE_LUMA:]
        weights = 1 + (CONSPICUOUS_WEIGHT - 1) * is_conspicuous + trail_weight * is_trail * (luma < 0)
        squares = (luma.square() * weights * squared_units[..., :1], chroma.square() * squared_units[..., 1:])
        return torch.stack([part.mean((1, 2, 3)) for part in squares], 1)

    added = network(features)
    of_input = mean_squares(errors - refiner.pictures_of(features, refiner.REMOVED, refiner.ALIGNED)[..., 0, :])
    of_teacher, own = mean_squares(errors - taught), mean_squares(errors - added)
    by_teacher = of_teacher + mean_squares(taught - added, 0)
    after = (own.lerp(by_teacher, taught_share * (of_teacher < of_input)) + negligible).log()
    luma, chroma = (after + HARM_WEIGHT * (after - (of_input + negligible).log()).relu()).mean(0)
    lost = ((errors - added).abs() - errors.abs())[..., :SITE_LUMA] * (1 - is_conspicuous)
    is_calm = own[:, 0].detach() < negligible[:, 0]
    luma = luma + SPECK_WEIGHT * ((lost - SPECK_UNITS).relu().square().mean((1, 2, 3)) * is_calm).mean()
    gains = DECIBELS * (
        (torch.cat([own, of_teacher], 1) + negligible.repeat(1, 2)).log()
        - (mean_squares(errors) + negligible).log().repeat(1, 2)
    )
    return luma + CHROMA_SHARE * chroma, gains.mean(0)
