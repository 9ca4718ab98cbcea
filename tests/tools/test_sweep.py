"""The sweep has a row for every op of the test tables, or the op is named here with the reason."""

from oarlock import _C
from tests.ops import table
from tools.bench import frameworks
from tools.bench.cases import SWEEP

WITHOUT_A_ROW = {
    "the core of an op that has one": """
        arange bce_loss bernoulli bessel_i blend combination_indices digamma_derivative first_larger
        fractional_part fused_attention fused_rms_norm gaussian huber incomplete_gamma
        index_add index_put index_select least_squares logistic_loss matrix_norm pad
        pivoted_rows plus_multiple put_along_axis randint rank_of rebind_ rectify reduce_at
        reinterpret repeat_indices replace_nonfinite solve_matrices split_with_sizes transpose
        uniform_from_seeds with_sign""",
    "a step of a composite that has one": """
        conv2d_transpose_at_once difference_sums gated margin_excess normalize_groups sum_of_squares
        truncated_quotient""",
    "another spelling of one": """
        add_n cast_ copy_to cosine_similarity_whole equal_ flatten_ fused_attention_from_end
        greater_equal_ greater_than_ group_norm_like_pytorch inclusive_range increment_
        interpolate_like_pytorch less_equal_ less_than_ matrix_transpose mean_as normalize_whole
        not_equal_ paddle_where_ reshape_ scale_activated searchsorted_by softmax_by_rank
        sparse_csr_tensor tensor_split var_corrected""",
    "reads no element": "is_empty numel shape sparse_cols sparse_crows",
    "timed in a whole model": """
        adam_ adamw_ all_reduce_ dequantize fused_add_layer_norm fused_linear_activation lstm_steps
        lstm_steps_at_once momentum_ quantized_linear quantized_matmul sgd_ widened_weight""",
    "not a function of PyTorch's in one process": """
        adaptive_log_softmax_with_loss all_gather barrier broadcast_ check_finite_and_unscale_
        class_center_sample dice_loss gather_tree hsigmoid_loss label_smooth log_loss npair_loss
        reduce_scatter rnnt_loss scale_gradient shard_index sigmoid_focal_loss sum_over_ranks
        temporal_shift top_p_sampling""",
}


def ops_called_by(work):
    recorder = table.Recorder()
    previous = _C.tracing.set_tracer(recorder)
    try:
        work()
    finally:
        _C.tracing.set_tracer(previous)
    return {table.binding_name(name) for name, _ in recorder.calls}


def test_every_op_has_a_row_or_a_reason():
    library = frameworks.load("oarlock")
    reached = {op for case in SWEEP for op in ops_called_by(case.build(library))}
    excused = {op for ops in WITHOUT_A_ROW.values() for op in ops.split()}
    assert {case.op for case in table.CASES} - reached == excused
