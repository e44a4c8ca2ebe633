package sluice.client;

import io.grpc.ChannelCredentials;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import sluice.v1.ClassifierServiceGrpc;
import sluice.v1.GetLimitsRequest;
import sluice.v1.ModelServiceGrpc;

/** The channel behind a client. */
final class Connection {
  final ManagedChannel channel;
  private final String address;
  private final Duration retryFor;
  private volatile boolean reached;
  private volatile Sizes sizes;

  Connection(String address, ChannelCredentials credentials, String token, Duration retryFor) {
    Metadata headers = new Metadata();
    if (token != null) {
      headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    }
    this.channel =
        Grpc.newChannelBuilder(address, credentials)
            .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
            .maxInboundMessageSize(Sizes.MESSAGE_BYTES)
            .keepAliveTime(30, TimeUnit.SECONDS)
            .keepAliveTimeout(20, TimeUnit.SECONDS)
            .disableRetry() // Resending is this client's job, so gRPC need not keep copies of the messages.
            .build();
    this.address = address;
    this.retryFor = retryFor;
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

  Sizes connect(Patience patience) {
    return sizes == null ? probe(patience) : sizes;
  }

  Sizes probe(Patience patience) {
    var stub = ModelServiceGrpc.newBlockingStub(channel).withDeadline(patience.deadline());
    while (true) {
      try {
        sizes = Sizes.within(stub.getLimits(GetLimitsRequest.getDefaultInstance()));
        reached = true;
        return sizes;
      } catch (StatusRuntimeException e) {
        pauseAfter(SluiceException.of(e), patience);
      }
    }
  }

  /** Waits out a restart, but not for a server that never answered: a wrong address is likelier. */
  private void pauseAfter(SluiceException cause, Patience patience) {
    if (cause.isRefusal()) {
      throw cause;
    }
    String message = "cannot reach Sluice at " + address + ": " + cause.getMessage();
    SluiceException failure = new SluiceException(message, cause.code(), cause.getCause());
    if (!cause.reason().isEmpty()) {
      reached = true; // Only Sluice gives reasons, as when it is still recovering.
    }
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
}
