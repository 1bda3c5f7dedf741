"""Works out readings and events from other evidence: rates, speeds, stalls and stragglers. No I/O."""
