from examples import text_classifier


def test_it_learns_and_a_checkpoint_goes_on_to_the_same_end(capsys, tmp_path):
    assert text_classifier.main([]) == 0
    unbroken = capsys.readouterr().out
    assert float(unbroken.split()[-1].removesuffix("%")) >= 95

    checkpoint = ["--checkpoint", str(tmp_path / "last")]
    text_classifier.main([*checkpoint, "--epochs", "3"])
    text_classifier.main(checkpoint)
    assert capsys.readouterr().out == unbroken
