"""The named data sets: their archives, mirrors and classes."""

from typing import NamedTuple

DEFAULT_DATASET = "mnist"
DEFAULT_DATA_DIR = "data"


class Archive(NamedTuple):
    name: str
    size: int
    sha256: str


class Entry(NamedTuple):
    classes: tuple[str, ...]
    handwriting: bool
    credit: str
    mirrors: tuple[str, ...]
    train: tuple[Archive, ...]  # images, labels
    test: tuple[Archive, ...]
    # Of the images and labels themselves, in any format: the training part's, then the test's.
    digests: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return self.credit.partition(",")[0]


def _pair(prefix: str, images: tuple[int, str], labels: tuple[int, str]) -> tuple[Archive, ...]:
    return (
        Archive(f"{prefix}-images-idx3-ubyte.gz", *images),
        Archive(f"{prefix}-labels-idx1-ubyte.gz", *labels),
    )


CATALOGUE = {
    "mnist": Entry(
        classes=tuple("0123456789"),
        handwriting=True,
        credit="MNIST, by Yann LeCun, Corinna Cortes and Christopher Burges (CC BY-SA 3.0)",
        mirrors=(
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
            "https://dataset.bj.bcebos.com/mnist/",
        ),
        train=_pair(
            "train",
            (9912422, "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"),
            (28881, "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"),
        ),
        test=_pair(
            "t10k",
            (1648877, "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"),
            (4542, "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"),
        ),
        digests=("47599621f83e29a3", "a782019bf238b227"),
    ),
    "fashion": Entry(
        classes=(
            *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
            *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
        ),
        handwriting=False,
        credit="Fashion-MNIST, by Zalando SE (MIT licence)",
        mirrors=(
            "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
            "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
            "https://dataset.bj.bcebos.com/fashion_mnist/",
        ),
        train=_pair(
            "train",
            (26421880, "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"),
            (29515, "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"),
        ),
        test=_pair(
            "t10k",
            (4422102, "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"),
            (5148, "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"),
        ),
        digests=("2245e64cc9c28dc5", "e768c750b17f2d33"),
    ),
    "kmnist": Entry(
        classes=("o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"),
        handwriting=True,
        credit="KMNIST, by CODH, adapted from NIJL's Kuzushiji Dataset (CC BY-SA 4.0)",
        mirrors=("https://codh.rois.ac.jp/kmnist/dataset/kmnist/",),
        train=_pair(
            "train",
            (18165135, "51467d22d8cc72929e2a028a0428f2086b092bb31cfb79c69cc0a90ce135fde4"),
            (29497, "e38f9ebcd0f3ebcdec7fc8eabdcdaef93bb0df8ea12bee65224341c8183d8e17"),
        ),
        test=_pair(
            "t10k",
            (3041136, "edd7a857845ad6bb1d0ba43fe7e794d164fe2dce499a1694695a792adfac43c5"),
            (5120, "20bb9a0ef54c7db3efc55a92eef5582c109615df22683c380526788f98e42a1c"),
        ),
    ),
}
