from examples import unet


def test_it_learns_and_a_checkpoint_goes_on_to_the_same_end(capsys, tmp_path):
    assert unet.main([]) == 0
    unbroken = capsys.readouterr().out
    assert float(unbroken.split()[-1].removesuffix("%")) >= 85

    checkpoint = ["--checkpoint", str(tmp_path / "last")]
    unet.main([*checkpoint, "--epochs", "2"])
    unet.main(checkpoint)
    assert capsys.readouterr().out == unbroken
