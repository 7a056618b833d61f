"""Picture files to images like the ones a model was trained on."""

MIN_CONFIDENCE = 0.9  # an answer below this is marked unsure
