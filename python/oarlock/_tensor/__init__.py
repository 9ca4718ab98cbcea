"""The Tensor class, and how a tensor is made from data, indexed, printed and pickled."""

from oarlock._tensor.tensor import Tensor as Tensor
