package sluice.client;

import com.google.protobuf.Empty;
import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import sluice.v1.ClassifierServiceGrpc;

/** The channel behind a client. */
final class Connection {
  private static final MethodDescriptor<Empty, Empty> HEALTH =
      MethodDescriptor.newBuilder(
              ProtoUtils.marshaller(Empty.getDefaultInstance()), ProtoUtils.marshaller(Empty.getDefaultInstance()))
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("grpc.health.v1.Health/Check")
          .build();

  final ManagedChannel channel;
  final int batchBytes;
  private final String address;
  private final Duration retryFor;
  private volatile boolean reached;

  Connection(String address, ChannelCredentials credentials, String token, Duration retryFor, int batchBytes) {
    Metadata headers = new Metadata();
    if (token != null) {
      headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    }
    this.channel =
        Grpc.newChannelBuilder(address, credentials)
            .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
            .maxInboundMessageSize(64 << 20)
            .keepAliveTime(30, TimeUnit.SECONDS)
            .keepAliveTimeout(20, TimeUnit.SECONDS)
            .disableRetry() // Resending is this client's job, so gRPC need not keep copies of the messages.
            .build();
    this.address = address;
    this.retryFor = retryFor;
    this.batchBytes = batchBytes;
  }

  /** Runs a task that lasts as long as a call, in the caller's gRPC context. */
  static void background(Runnable task) {
    Thread thread = new Thread(Context.current().wrap(task), "sluice-stream");
    thread.setDaemon(true);
    thread.start();
  }

  Patience patience(Duration timeout) {
    return new Patience(timeout, retryFor, channel);
  }

  ClassifierServiceGrpc.ClassifierServiceStub classifier(Patience patience) {
    return ClassifierServiceGrpc.newStub(channel).withDeadline(patience.deadline());
  }

  void connect(Patience patience) {
    if (!reached) {
      probe(patience);
    }
  }

  /** Waits out a restart, but not for a server that never answered: a wrong address is likelier. */
  void probe(Patience patience) {
    for (SluiceException failure = check(patience); failure != null; failure = check(patience)) {
      if (!reached) {
        channel.enterIdle(); // Makes the next call dial at once.
        throw failure;
      }
      try {
        TimeUnit.NANOSECONDS.sleep(patience.pauseAfter(failure));
      } catch (InterruptedException e) {
        throw SluiceException.interrupted(e);
      }
    }
    reached = true;
  }

  private SluiceException check(Patience patience) {
    CallOptions options = CallOptions.DEFAULT.withDeadline(patience.deadline());
    try {
      ClientCalls.blockingUnaryCall(channel, HEALTH, options, Empty.getDefaultInstance());
      return null;
    } catch (StatusRuntimeException e) {
      SluiceException failure = SluiceException.of(e);
      String message = "cannot reach Sluice at " + address + ": " + failure.getMessage();
      return failure.isRefusal() ? null : new SluiceException(message, failure.code(), failure.getCause());
    }
  }
}
