import os

from geoml.engine.threads import ONE_THREAD

# Before numpy loads: as in the product, and so that parallel test workers do not compete.
os.environ.update(ONE_THREAD)
