import numpy as np
import pytest

from rigmate.anatomy.understand import understand
from rigmate.cleanup.collider import Collider
from rigmate.cleanup.contacts import measure_skating
from rigmate.evaluation import artifacts
from rigmate.evaluation.feature_space import COMPONENTS, FeatureSpace

FPS = 30


@pytest.fixture(scope="module")
def clusters():
    """Descriptions of 40 actions, each near a centre of its own, and a space fitted to half of them."""
    rng = np.random.default_rng(0)
    centres, texts, actions = rng.normal(size=(40, 30)), rng.normal(size=(40, 24)), np.tile(np.arange(40), 10)
    descriptions = centres[actions] + 0.2 * rng.normal(size=(400, 30))
    space = FeatureSpace.fit(descriptions[:200], texts[actions[:200]])
    return space, descriptions[200:], list(map(str, actions[200:])), {str(n): text for n, text in enumerate(texts)}


def test_the_frechet_distance_is_that_of_the_two_gaussians(clusters):
    space, descriptions, *_ = clusters
    assert space.frechet_distance(descriptions, descriptions) == pytest.approx(0, abs=1e-6)
    assert space.frechet_distance(descriptions, descriptions + space.axes.sum(axis=1)) == pytest.approx(COMPONENTS)


def test_copies_have_no_diversity(clusters):
    space, descriptions, *_ = clusters
    assert space.diversity(descriptions[[0] * 9]) < 1e-9 < 1 < space.diversity(descriptions)


def test_retrieval_finds_the_right_text_and_only_that(clusters):
    space, descriptions, actions, texts = clusters
    assert space.retrieval(descriptions, actions, texts, top=1) > 0.95
    assert space.retrieval(np.roll(descriptions, 1, axis=0), actions, texts, top=1) < 0.05


def test_flaws_are_in_hip_heights_and_seconds(rigs):
    body, time = understand(rigs["dog"]).body, np.arange(31) / FPS

    def moving(x, y):
        return body.forward_kinematics(
            np.tile(np.eye(3), (31, len(body), 1, 1)), body.tips[0] + np.stack([x, y, 0 * x], axis=1)
        )

    assert measure_skating(Collider.of_body(body), moving(0.7 * time, 0 * time), FPS) == pytest.approx(0.7)
    assert np.isnan(measure_skating(Collider.of_body(body), moving(0.7 * time, 1 + time), FPS))
    assert artifacts.penetration(moving(0 * time, -0.1 * time)) == pytest.approx(0.1)
    assert artifacts.jitter(moving(time**3, 0 * time), FPS) == pytest.approx(6)
