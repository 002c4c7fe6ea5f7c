"""Residual quantisation, and unmasking a grid of its tokens."""

import pytest
import torch

from rigmate.network.maskgit import ABSENT, GIVEN, SAMPLED_STAGES, Grid, Prediction, StageSchedule, unmask
from rigmate.network.quantiser import ResidualQuantiser


@pytest.fixture(scope="module")
def quantiser():
    """Of two columns, whose tokens differ in size."""
    torch.manual_seed(0)
    quantiser = ResidualQuantiser(2, SAMPLED_STAGES + 1, 32, 4)
    quantiser.fit(draw_tokens(4000), 5)
    return quantiser


def draw_tokens(*shape):
    return torch.randn(*shape, 2, 4) * torch.tensor([[1.0], [0.01]])


def test_each_stage_comes_closer_in_every_column(quantiser):
    tokens = draw_tokens(256)
    terms = quantiser.terms_of(quantiser.indices_of(tokens))
    errors = (terms.cumsum(2) - tokens[:, :, None]).square().mean((0, 3))
    assert (errors[:, 1:] < 0.6 * errors[:, :-1]).all()
    torch.testing.assert_close(quantiser(tokens), terms.sum(2))
    torch.testing.assert_close(quantiser(tokens[:, :1]), terms.sum(2)[:, :1])


def test_a_few_tokens_do_not_spoil_fitted_codes(quantiser):
    refitted, tokens = ResidualQuantiser(*quantiser.codes.shape), draw_tokens(512)
    refitted.load_state_dict(quantiser.state_dict())
    refitted.fit(draw_tokens(8), 5)
    assert (refitted(tokens) - tokens).square().mean() < 1.5 * (quantiser(tokens) - tokens).square().mean()


@pytest.mark.parametrize("rounds", [1, 3, 40])
def test_unmasking_finds_what_the_network_is_sure_of_and_keeps_what_is_given(quantiser, rounds):
    truth, stages = draw_tokens(1, 6), []
    indices = quantiser.indices_of(truth)
    depths = torch.tensor([GIVEN, 0, 0, 1, ABSENT, 0])[None, :, None].expand(1, 6, 2)
    values = quantiser.terms_of(indices)[..., 0, :] * (depths == 1)[..., None] + 7.0 * (depths == GIVEN)[..., None]

    def predict(grid, stage, guidance):
        stages.append(stage)
        logits = 50.0 * torch.nn.functional.one_hot(indices[..., stage], 32)
        return Prediction(torch.zeros_like(truth), logits, torch.zeros(1))

    schedules = [StageSchedule(rounds, 1.0, 1.0, 4.0)] * SAMPLED_STAGES
    made, _ = unmask(predict, Grid(values, depths), quantiser.codes, schedules, torch.Generator().manual_seed(0))
    wanted = quantiser.terms_of(indices[..., :SAMPLED_STAGES]).sum(-2)
    torch.testing.assert_close(made, wanted.where((depths < GIVEN)[..., None], values))
    assert stages == sorted(stages) and stages.count(0) <= rounds
