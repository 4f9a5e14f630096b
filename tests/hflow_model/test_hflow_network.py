import pytest
import torch
import transformers
from hflow_fixtures import CAMERA, tiny_dino
from torch._subclasses import FakeTensorMode

from hflow.config import ModelConfig
from hflow.model.attention import rotate_by_position
from hflow.model.backbones import FrozenDino
from hflow.model.camera import anchored, extrinsics, project, to_world, unproject
from hflow.model.conditioning import CameraEncoder, PromptEncoder
from hflow.model.network import HFlowNetwork
from hflow.model.records import FOREGROUND, NO_PROMPT, Inputs


def inputs(clips, frames, size):
    images, camera = torch.rand(clips, frames, 3, size, size), torch.ones(13)
    known = torch.zeros(clips, dtype=torch.bool)
    return Inputs(images, camera.expand(clips, frames, 13), known, torch.zeros(clips, frames, 7, 3))


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_the_full_paper_network():
    sizes = {
        "hidden_size": 1024,
        "num_hidden_layers": 24,
        "num_attention_heads": 16,
        "intermediate_size": 4096,
    }
    with torch.device("meta"):
        vit = transformers.DINOv3ViTModel(transformers.DINOv3ViTConfig(num_register_tokens=4, **sizes))
        network = HFlowNetwork(ModelConfig(), FrozenDino(vit)).eval()
    with FakeTensorMode():  # Shapes, with no memory or arithmetic.
        state = [*network.named_parameters(), *network.named_buffers()]
        fake = {name: torch.empty(value.shape) for name, value in state}
        seen = []
        network.trunk[0].register_forward_hook(lambda _, __, tokens: seen.append(tokens.shape))
        outputs = torch.func.functional_call(network, fake, (inputs(2, 16, 512),))
    assert seen == [(2, 16, 1024 + 24 + 1 + 7, 1024)] and network.taps == [4, 8, 12, 16]
    assert outputs.depth.shape == outputs.mask_logits.shape == (2, 16, 512, 512)
    assert outputs.flow.shape == (2, 16, 512, 512, 3)
    assert outputs.joints.shape == (2, 16, 24, 3) and outputs.camera.shape == (2, 16, 13)
    width = 1024
    attention, perceptron = 4 * width**2 + 5 * width, 8 * width**2 + 7 * width
    assert count(network.projector) == 2 * (attention + perceptron)
    assert count(network.trunk) == 16 * (2 * attention + perceptron)
    assert round(count(network.backbone) / 1e6) == 303
    assert not any(parameter.requires_grad for parameter in network.backbone.parameters())
    assert count(network) - count(network.backbone) == 336_737_685


@pytest.fixture(scope="module", params=[2, 3])
def network(request, tmp_path_factory):
    """A tiny network, with none of the zeros that it starts from."""
    torch.manual_seed(0)
    backbone = str(tiny_dino(tmp_path_factory.mktemp("dino"), request.param))
    config = ModelConfig(backbone, size=32, width=16, attention_heads=2, trunk_layers=2, fusion_width=8)
    network = HFlowNetwork(config).eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    return network


def test_cameras_are_rigid_and_start_at_the_origin(network):
    outputs = network(inputs(1, 3, 32))
    rotation, translation = extrinsics(outputs.camera[0])
    torch.testing.assert_close(outputs.camera[0, 0, :9], CAMERA[:9])
    torch.testing.assert_close(rotation @ rotation.mT, torch.eye(3).expand(3, 3, 3))
    assert translation[1:].abs().min() > 0 and (outputs.depth > 0).all()


def test_frames_prompts_and_camera_all_reach_the_output(network):
    plain = inputs(2, 3, 32)
    before = network(plain).joints
    later_frame, prompts = plain.images.clone(), plain.prompts.clone()
    later_frame[0, 2], prompts[0, 0, 0] = 0, torch.tensor([0.3, 0.3, FOREGROUND])
    for change in (
        {"images": later_frame},
        {"prompts": prompts},
        {"camera_known": torch.tensor([True, False])},
    ):
        after = network(plain._replace(**change)).joints
        assert not torch.allclose(after[0, 0], before[0, 0], atol=1e-6)
        torch.testing.assert_close(after[1], before[1])
    torch.testing.assert_close(network(plain._replace(camera=plain.camera + 1)).joints, before)


def test_rope_scores_depend_on_the_gap_alone():
    query, key = (rotate_by_position(torch.randn(8).expand(6, 8)) for _ in range(2))
    scores = query @ key.T
    torch.testing.assert_close(scores[1:, 1:], scores[:-1, :-1])
    assert not torch.isclose(scores[0, 1], scores[0, 2])


def test_conditioning_is_dropped_at_the_papers_rates():
    torch.manual_seed(0)
    config = ModelConfig(width=4)
    dropped = (PromptEncoder(config).drop(torch.ones(5000, 1, 7, dtype=torch.long)) == NO_PROMPT)[
        :, 0
    ].float()
    assert dropped.mean(0).tolist() == pytest.approx([0.3] * 5 + [0.5] * 2, abs=0.03)
    assert torch.equal(dropped[:, 5], dropped[:, 6])
    tokens = CameraEncoder(config)(CAMERA.expand(5000, 1, 13), torch.ones(5000, dtype=torch.bool))
    assert (tokens == 0).all(-1).float().mean() == pytest.approx(0.5, abs=0.03)


def test_anchoring_keeps_relative_motion():
    camera, points = torch.randn(3, 13), torch.randn(3, 5, 3)
    rotation, translation = extrinsics(camera[0])
    expected = to_world(points, camera) @ rotation.T + translation
    torch.testing.assert_close(to_world(points, anchored(camera)), expected, atol=1e-4, rtol=0)


def test_projection_by_hand():
    camera = torch.tensor([*CAMERA[:9], 2, 3, 0.5, 0.25])
    point = unproject(torch.tensor([[0.75, 1.0]]), torch.tensor([4.0]), camera)
    assert point.tolist() == [[0.5, 1, 4]] and project(point, camera).tolist() == [[0.75, 1]]
