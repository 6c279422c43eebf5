"""A network in which each layer feeds the next."""

from geoml.models.networks.kind import NetworkKind, NetworkParams


class Perceptron(NetworkKind[NetworkParams]):
    Params = NetworkParams
    title = "multilayer perceptron trained by Levenberg-Marquardt (Hagan and Menhaj 1994)"


KIND = Perceptron()
