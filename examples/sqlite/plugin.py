"""Starts a Keelson plugin: the handshake and mutual TLS. It suits any engine."""

import base64
import datetime
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import engine_pb2_grpc
import grpc
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

PROTOCOL_VERSION = 1
MAX_MESSAGE_BYTES = 32 << 20
# The Write stream and each open scan hold a thread.
THREADS = 128


def serve(service: object) -> None:
    """Serve the engine until the host closes it or dies."""
    if os.environ.get("KEELSON_PLUGIN") != "engine":
        sys.exit("This is a storage engine that Keelson starts by itself. See `keelson engine --help`.")

    server = grpc.server(ThreadPoolExecutor(THREADS), options=[("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)])
    engine_pb2_grpc.add_EngineServicer_to_server(service, server)
    socket = os.path.join(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "engine.sock")
    certificate = listen(server, f"unix:{socket}")
    server.start()
    print(f"1|{PROTOCOL_VERSION}|unix|{socket}|grpc|{certificate}", flush=True)

    sys.stdin.buffer.read()
    os._exit(0)  # A normal exit would wait for calls that nobody is left to end.


def listen(server: grpc.Server, address: str) -> str:
    """Add the server's port, and return its certificate as the handshake spells it."""
    host_certificate = os.environ.get("PLUGIN_CLIENT_CERT")
    if host_certificate is None:
        server.add_insecure_port(address)
        return ""

    key = ec.generate_private_key(ec.SECP256R1())
    certificate = self_signed(key)
    identity = (
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
        certificate.public_bytes(Encoding.PEM),
    )
    credentials = grpc.ssl_server_credentials([identity], host_certificate.encode(), require_client_auth=True)
    server.add_secure_port(address, credentials)
    return base64.b64encode(certificate.public_bytes(Encoding.DER)).decode().rstrip("=")


def self_signed(key: ec.EllipticCurvePrivateKey) -> x509.Certificate:
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    now = datetime.datetime.now(datetime.UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(hours=1))
        .not_valid_after(now + datetime.timedelta(days=30 * 365))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
