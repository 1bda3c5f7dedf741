from tests.support.reference_signatures import catalogue as catalogue  # TRANSITION
