import graphviz_core as fl

MODEL = """<ir_version: 8, opset_import: ["": 18, "com.microsoft.nchwc": 1]>
g (float[1, 6, 6, 12] x, float[16, 16, 3, 3] w) => (float y) {
    blocked = com.microsoft.nchwc.ReorderInput<channels_last=1>(x)
    conv = com.microsoft.nchwc.Conv<activation="Relu">(blocked, w)
    pool = com.microsoft.nchwc.MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(conv)
    large = com.microsoft.nchwc.Upsample<scales=[1, 1, 3, 3]>(pool)
    y = com.microsoft.nchwc.ReorderOutput<channels=10>(large)
}"""


def test_channels_come_in_whole_blocks_until_they_are_reordered():
    inspection = fl.inspect(fl.load(MODEL.encode()))
    shapes = [inspection.inference.outputs[name][0].shape for name in ("conv", "pool", "large", "y")]
    assert shapes == [(1, 16, 4, 4), (1, 16, 2, 2), (1, 16, 6, 6), (1, 10, 6, 6)]
    assert inspection.costs["conv"].ops == 2 * 4 * 4 * 16 * 16 * 3 * 3
