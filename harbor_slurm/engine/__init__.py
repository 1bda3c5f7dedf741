"""The diagnosis engine: a pure function from a case and the signatures to a diagnosis.

1. `matching` finds a `Candidate` wherever a signature holds on a part, and `merging` joins the like ones.
2. `slowdown` finds which of them fit the job's loss of speed.
3. `graph` links causes to their effects, and propagates proof. `matches.find_matches` runs these three steps.
4. `policies` picks the question: why the job failed, why it was slow, or whether the node is healthy.
5. `verdict` names the cause or the suspects, and says why each other candidate fell.
6. `diagnose.conclude` runs steps 4 and 5, and writes the diagnosis.

The engine names no signature, tag, layer, reading, kind of part, vendor or scheduler. What it must know of them is in
`analysis.vocabulary` and in the traits of `model.kinds`.
"""
