"""Image and sound files, and audio features. A codec's work depends on the file, so it has no cost."""

from graphviz_core.dialects.tensorflow.ops.windows import stated_sizes
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size, maximum, product
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, Op, ShapeError


@op("DecodeJpeg", "DecodeAndCropJpeg", "DecodePng", "DecodeBmp", family="image")
class DecodePicture(Op):
    def shape(self, context: ShapeContext, contents: Fact, *crop: Fact) -> Inferred:
        context.ranked(contents, 0)
        size = stated_sizes(crop[0], 4)[2:] if crop else (None, None)
        return (*size, self.attrs["channels"] or None)


@op("DecodeGif", "DecodeWebP", family="image")
class DecodeAnimation(Op):
    def shape(self, context: ShapeContext, contents: Fact) -> Inferred:
        context.ranked(contents, 0)
        return (None, None, None, self.attrs.get("channels", 3) or None)


@op("DecodeImage", family="image")
class DecodeAnyImage(Op):
    def shape(self, context: ShapeContext, contents: Fact) -> Inferred:
        context.ranked(contents, 0)
        # An animation that is expanded has one more axis than a picture.
        return None if self.attrs["expand_animations"] else (None, None, self.attrs["channels"] or None)


@op("ExtractJpegShape", family="image")
class JpegShape(Op):
    def shape(self, context: ShapeContext, contents: Fact) -> Inferred:
        context.ranked(contents, 0)
        return (3,)


@op("EncodeJpeg", "EncodeJpegVariableQuality", family="image")
class EncodeJpeg(Op):
    def shape(self, context: ShapeContext, image: Fact, *quality: Fact) -> Inferred:
        context.ranked(image, 3)
        return ()


@op("EncodePng", family="image")
class EncodePng(Op):
    def shape(self, context: ShapeContext, images: Fact) -> Inferred:
        return images.dims[:-3]


@op("DecodeWav", family="signal")
class DecodeWav(Op):
    def shape(self, context: ShapeContext, contents: Fact) -> Inferred:
        context.ranked(contents, 0)
        wanted = (self.attrs["desired_samples"], self.attrs["desired_channels"])
        return [tuple(None if size == -1 else size for size in wanted), ()]


@op("EncodeWav", family="signal")
class EncodeWav(Op):
    def shape(self, context: ShapeContext, audio: Fact, sample_rate: Fact) -> Inferred:
        context.ranked(audio, 2)
        return ()


@op("AudioSpectrogram", family="signal")
class Spectrogram(Op):
    @property
    def doublings(self) -> int:
        """The transform's length is the first power of two that holds a window."""
        window: int = self.attrs["window_size"]
        return (window - 1).bit_length()

    def shape(self, context: ShapeContext, audio: Fact) -> Inferred:
        (samples, channels), window, stride = (
            context.ranked(audio, 2),
            self.attrs["window_size"],
            self.attrs["stride"],
        )
        if window < 2 or stride < 1:
            raise ShapeError(
                f"It needs a window of 2 or more and a positive stride, not {window} and {stride}"
            )
        return (channels, _frames(samples, window, stride), 2**self.doublings // 2 + 1)

    def cost(self, context: CostContext, audio: Fact) -> Cost:
        frames = product(context.dims(context.outputs[0], 3)[:2])
        per_frame = 5 * 2**self.doublings * self.doublings // 2
        return Cost(
            frames * per_frame, "channels × frames × 2.5 × n × log2(n), for a real transform of length n"
        )


@op("Mfcc", family="signal")
class Mfcc(Op):
    def shape(self, context: ShapeContext, spectrogram: Fact, sample_rate: Fact) -> Inferred:
        return (*context.ranked(spectrogram, 3)[:2], self.attrs["dct_coefficient_count"])

    def cost(self, context: CostContext, spectrogram: Fact, sample_rate: Fact) -> Cost:
        channels, frames, bins = context.dims(spectrogram, 3)
        bands, coefficients = self.attrs["filterbank_channel_count"], self.attrs["dct_coefficient_count"]
        ops = channels * frames * (5 * bins + bands + 2 * bands * coefficients)
        return Cost(ops, "channels × frames × (5 × bins + bands + 2 × bands × coefficients)")


@op("AudioMicrofrontend", family="signal")
class Microfrontend(Op):
    def shape(self, context: ShapeContext, audio: Fact) -> Inferred:
        context.ranked(audio, 1)
        context = 1 + self.attrs["left_context"] + self.attrs["right_context"]
        return (None, self.attrs["num_channels"] * context)


def _frames(samples: Size, window: int, stride: int) -> Size:
    return maximum((samples - window) // stride + 1, 0)
