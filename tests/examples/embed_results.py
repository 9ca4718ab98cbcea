"""The embed example's results, in the form in which transformers has them."""

from examples import embed
from examples.minilm import load_encoder


def embeddings_and_gradients(folder):
    model = load_encoder(folder)
    embeddings = model(*embed.tokenize(folder, embed.SENTENCES, 512))
    embed.pair_loss(embeddings).backward()
    grads = {
        name: (parameter.grad.t() if transposed else parameter.grad).numpy()
        for name, parameter, transposed in model.checkpoint_parameters()
    }
    return embeddings.numpy(), grads
