"""The scikit-learn peer: MLPClassifier on float32, with Adam unless --plain."""

import time
import warnings

import job
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

args = job.arguments()
warnings.simplefilter("ignore", ConvergenceWarning)
pixels, labels = job.read(args.folder, "train")
x = job.scaled(pixels, args.plain)
net = MLPClassifier(
    (args.hidden,),
    activation="logistic",
    batch_size=args.batch_size,
    learning_rate_init=args.lr,
    max_iter=args.epochs,
    random_state=args.seed,
    **({"solver": "sgd", "momentum": 0, "alpha": 0} if args.plain else {}),
)
start = time.perf_counter()
net.fit(x, labels)
seconds = (time.perf_counter() - start) / net.n_iter_

pixels, labels = job.read(args.folder, "t10k")
job.report(net.score(job.scaled(pixels, args.plain), labels), [seconds] * net.n_iter_)
