"""Writes a ResNet-18 and an LSTM into a folder, with each of PyTorch's exporters."""

import sys
from pathlib import Path

import torch
from torch import nn


def normalized_conv(inputs, outputs, size, stride):
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.first = normalized_conv(inputs, outputs, 3, stride)
        self.second = normalized_conv(outputs, outputs, 3, 1)
        self.skip = normalized_conv(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x):
        return (self.second(self.first(x).relu()) + self.skip(x)).relu()


def resnet():
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    stem = [normalized_conv(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)]
    model = nn.Sequential(*stem, *map(Residual, widths, widths[1:]), *head)
    with torch.no_grad():
        model(torch.randn(2, 3, 64, 64))  # So that the running statistics are not 0 and 1.
    return model


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(16, 32, num_layers=2, batch_first=True, bidirectional=True)
        self.head = nn.Linear(64, 5)

    def forward(self, x):
        states, (hidden, memory) = self.lstm(x)
        return self.head(states).log_softmax(-1), hidden, memory


def export(model, example, free_axes, stem):
    arguments = {"model": model.eval(), "args": (example,), "input_names": ["x"]}
    sizes = {"x": {axis: f"size_{axis}" for axis in free_axes}}
    torch.onnx.export(f=f"{stem}_torchscript.onnx", dynamo=False, dynamic_axes=sizes, **arguments)
    sizes = (dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC),)
    torch.onnx.export(f=f"{stem}_dynamo.onnx", dynamo=True, dynamic_shapes=sizes, **arguments)


if __name__ == "__main__":
    torch.manual_seed(0)
    export(resnet(), torch.randn(2, 3, 224, 224), [0], Path(sys.argv[1], "resnet"))
    export(Tagger(), torch.randn(2, 7, 16), [0, 1], Path(sys.argv[1], "lstm"))
