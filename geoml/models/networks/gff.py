"""A network in which each layer, the output too, receives the inputs and all earlier layers."""

from geoml.models.networks.kind import NetworkKind, NetworkParams


class GeneralisedFeedForward(NetworkKind[NetworkParams]):
    Params = NetworkParams
    title = "generalised feed-forward network trained by Levenberg-Marquardt (Hagan and Menhaj 1994)"
    cascade = True


KIND = GeneralisedFeedForward()
