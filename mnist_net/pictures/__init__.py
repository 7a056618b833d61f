"""Picture files to images like the ones a model was trained on."""

MIN_CONFIDENCE = 0.8  # an answer below this is marked unsure
