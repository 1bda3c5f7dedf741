from tests.fuzz import centre, files, readers

TARGETS = {target.name: target for module in (readers, files, centre) for target in module.TARGETS}
